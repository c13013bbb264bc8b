/*
 * A profile's rows and logged branch stacks, listed by event. Whatever is computed for each of many
 * events can then visit only that event's own.
 */
#pragma once

#include "profile/profile.h"

/* The items of event E are ids[first[E]] up to ids[first[E + 1]], in the profile's order. */
struct ids_by_event {
    u32 *first;
    u32 *ids;
};

struct event_index {
    struct ids_by_event rows, log;
};

void event_index_init(struct event_index *index, const struct profile *profile);
void event_index_deinit(struct event_index *index);
