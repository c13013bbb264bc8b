/*
 * Groups a profile's frames and contexts by some keys. A row of statistics is one group of frames
 * within one group of contexts.
 */
#pragma once

#include "profile/analysis/stats/keys.h"

struct frame_group {
    struct frame_key { /* what is not grouped by is 0 */
        u64 address;
        text_id function, object, file, category;
        u32 line;
        u32 is_listed;
    } key;
    text_id object, instruction; /* that all its frames share, or NO_ID */
};

/* A frame of a location. */
struct step {
    u32 group;
    bool merges; /* after a frame of its group it is more of the same, and not recursion */
};

struct groups {
    TABLE(struct frame_group) frames;
    struct context_groups contexts;
    VEC(struct step) steps; /* one location's after another's, outermost first */
    u32 *first_step;        /* by location, with one more at the end */
};

/* `names` is by function, and replaces the functions' own names. It may be NULL. */
void groups_init(struct groups *groups, const struct profile *profile,
                 const struct stats_keys *keys, const text_id *names);
void groups_deinit(struct groups *groups);

/* An order that is the same in every run. */
int frame_key_compare(const struct profile *profile, const struct frame_key *a,
                      const struct frame_key *b);
