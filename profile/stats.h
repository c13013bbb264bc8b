/*
 * Self and total cost, grouped by any keys. A group's self cost is that of the stacks that end in
 * it. Its total is that of the stacks that pass through it, each counted once however often it
 * does.
 */
#pragma once

#include "profile/selection.h"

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
    bool only_unmatched; /* leave out the functions that a category matched */
};

const char *stats_key_name(enum stats_key key);
bool stats_keys_have(const struct stats_keys *keys, enum stats_key key);

/* The details that a profile must be loaded with for these keys. */
unsigned stats_keys_details(const struct stats_keys *keys);

/* The part of a group's key that comes from a frame. What is not grouped by is 0. */
struct frame_group {
    u64 address;
    text_id function, object, file, category;
    u32 line;
    u32 is_unmatched; /* by any category, if that was asked */
};

#define SEVERAL_OBJECTS (NO_ID - 1)

/* What branch stacks say of a group. A branch belongs to the real function that it is in. */
struct branch_traffic {
    struct branch_counts out;
    u64 calls_in, calls_out;
    bool unknown_in, unknown_out; /* some were of unknown kind, and might have been calls */
};

struct stats_row {
    struct frame_group frame;
    struct context context; /* likewise */
    text_id object; /* the path of the object that all its frames are in, or SEVERAL_OBJECTS */
    struct weight self, total;
    struct branch_traffic branches;
};

struct stats {
    VEC(struct stats_row) rows; /* by self cost, then total, heaviest first */
};

void stats_init(struct stats *stats, const struct selection *selection,
                const struct stats_keys *keys);
void stats_deinit(struct stats *stats);
