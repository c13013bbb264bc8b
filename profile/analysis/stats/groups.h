/*
 * The keys that costs are grouped by, and what they make of a profile's frames and contexts. A row
 * of statistics is one group of frames within one group of contexts.
 */
#pragma once

#include "base/pattern.h"
#include "profile/profile.h"

enum stats_key {
    KEY_FUNCTION,
    KEY_OBJECT,
    KEY_FILE,
    KEY_LINE,
    KEY_ADDRESS,
    KEY_COMM,
    KEY_PID,
    KEY_TID,
    KEY_CPU,
    KEY_CATEGORY,
    KEY_INPUT,
    KEY_COUNT
};

struct stats_keys {
    enum stats_key list[KEY_COUNT];
    size_t count;

    /* These leave frames unlisted. Such frames still count as callers, and in chains. */
    struct pattern functions; /* if given, list only those whose function's name matches */
    bool only_unmatched;      /* only those that no category matched */
    bool only_code;           /* neither roots nor the marks of missing callers */
};

const char *stats_key_name(enum stats_key key);
bool stats_key_is_of_frames(enum stats_key key);
bool stats_keys_have(const struct stats_keys *keys, enum stats_key key);

/* Whether any key tells frames apart, so that a row has a place in chains. */
bool stats_keys_see_frames(const struct stats_keys *keys);

/* Whether rows are whole functions, which have callers and callees. */
bool stats_keys_see_functions(const struct stats_keys *keys);

/* The details that a profile must be loaded with for these keys. */
unsigned stats_keys_details(const struct stats_keys *keys);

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
    TABLE(struct context) contexts; /* what is not grouped by is 0 */
    u32 *of_context;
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
