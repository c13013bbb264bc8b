/*
 * Groups a profile's frames and contexts by some keys. A row of statistics is one group of frames
 * within one group of contexts. The groups own their tables, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/keys.h"

struct frame_group {
    struct frame_key { /* a field is 0 unless it is a key */
        u64 address;
        text_id function, object, file, category;
        u32 line;
        u32 is_listed;
    } key;
    text_id object, instruction; /* NO_ID unless all its frames have the same one */
};

/* One frame of a location, reduced to its group. */
struct grouped_frame {
    u32 group;
    bool merges; /* it merges with a caller in the same group, and is not recursion */
};

struct groups {
    TABLE(struct frame_group) frames;
    struct context_groups contexts;
    VEC(struct grouped_frame)
    location_frames;  /* the frames of every location in turn, outermost first */
    u32 *first_frame; /* by location: where its frames start; one more entry marks the end */
};

/* `names` is by function, and replaces the functions' own names. It may be NULL. */
void groups_init(struct groups *groups, const struct profile *profile,
                 const struct stats_keys *keys, const text_id *names);
void groups_deinit(struct groups *groups);

/* The group of the innermost grouped frame of a row's stack or root, or NO_ID if it has none. */
u32 groups_innermost(const struct groups *groups, const struct profile *profile,
                     const struct row_key *row);

/* An order that is the same in every run. */
int frame_key_compare(const struct profile *profile, const struct frame_key *a,
                      const struct frame_key *b);
