/*
 * Continues a waiting stack with the stack that woke it, upside down, as FlameGraph's tools expect:
 *
 *     main;wait;--;futex_wake_[w];unlock_[w];main_[w];worker_[w]
 *
 * The last frame is the name of the waking thread. A zeroed struct is ready to use.
 */
#pragma once

#include "profile/profile.h"

struct waker_stacks {
    TABLE(struct waker_location) locations; /* by frame */
};

void waker_stacks_deinit(struct waker_stacks *stacks);

/*
 * `comm` is NULL if an interrupt woke the thread. The thread that was interrupted had no part in
 * that, so its name and its user frames are left out. Returns the joined stack.
 */
u32 waker_stacks_join(struct waker_stacks *stacks, struct profile *profile, u32 waiting_stack,
                      u32 waker_stack, const char *comm);

/*
 * Adds a waker to the profile's own list instead, and returns its id. `labels` are those of the
 * waking thread, or NULL for an interrupt.
 */
u32 profile_add_waker(struct profile *profile, u32 stack, const raw_label_list *labels);
