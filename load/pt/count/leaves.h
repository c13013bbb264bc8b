/*
 * Divides what was counted for one code id among the locations that the id stands for. Each
 * instruction of a block gets an even share, except that only the last one can be a branch. A call
 * is counted for the real function, even if its first instruction belongs to an inlined one.
 */
#pragma once

#include "load/pt/count/code_ids.h"
#include "load/pt/count/counts.h"

/* Adjacent instructions of a block that have the same location. */
struct leaf_run {
    u32 location;
    u32 end; /* how many instructions of the block lie before the end of the run */
};

/* What a code id stands for in a profile. */
struct located_code {
    u32 first_run, run_count;
    u32 entry; /* the location at which calls are counted */
    bool is_block;
};

struct leaves {
    struct located_code *codes; /* by code id */
    VEC(struct leaf_run) runs;
    struct trace_event_list events;
};

/* `locations` is indexed by raw frame. Only the listed events are divided. */
void leaves_init(struct leaves *leaves, const struct code_ids *ids, const u32 *locations,
                 struct trace_event_list events);
void leaves_deinit(struct leaves *leaves);

/* For a caller's id, this is its only location. */
static inline u32 leaves_first_location(const struct leaves *leaves, u32 code_id)
{
    return leaves->runs.items[leaves->codes[code_id].first_run].location;
}

struct leaf {
    u32 location;
    struct trace_counts counts;
};

#define LEAF_LIMIT (PT_BLOCK_LIMIT + 1)

/* Returns how many leaves it wrote. A location can occur more than once. */
size_t leaves_divide(const struct leaves *leaves, u32 code_id, const struct trace_counts *counts,
                     struct leaf into[LEAF_LIMIT]);

/* Gives all that leaves_divide() shared evenly to one leaf, which is drawn by its instructions. */
void leaves_draw_one(struct leaf *leaves, size_t count, u32 random);
