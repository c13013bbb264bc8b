/*
 * A code id is a small number for the code that a node of the trace's tree stands for.
 *
 * The id of a caller stands for one raw frame. So does the id of a leaf, if the command need not
 * tell the block's instructions apart. Otherwise a leaf's id stands for the whole block, which is
 * split into its instructions only when the tree is merged into the profile.
 */
#pragma once

#include "load/perf/stacks/raw_frames.h"
#include "load/pt/call_stack.h"
#include "load/pt/image.h"

struct code_entry {
    struct code_key {
        u32 raw_frame;     /* for a block, that of its first instruction */
        u32 size, version; /* of a block; both 0 for a raw frame */
    } key;
    u32 instructions;    /* of a block; 0 for a raw frame */
    u32 first_raw_frame; /* the index in `block_raw_frames` of a block's first */
    u32 entry_raw_frame; /* where calls are counted, plus one; 0 until the first call */
};

struct code_ids {
    struct raw_frames *raw_frames;
    const struct trace_image *image;
    TABLE(struct code_entry) list;
    VEC(u32) block_raw_frames;
};

/* The raw frames and the image are borrowed. */
void code_ids_init(struct code_ids *ids, struct raw_frames *raw_frames,
                   const struct trace_image *image);
void code_ids_deinit(struct code_ids *ids);

/* The slow paths of code_id_of_leaf() and code_id_of_caller(). */
u32 code_ids_add_leaf(struct code_ids *ids, struct pt_block *block);
u32 code_ids_add_caller(struct code_ids *ids, const struct stack_frame *frame);

/* A block's `user_data` caches its two usual ids. Each is stored plus one, so that 0 means none. */
enum { AS_LEAF, AS_CALLER };

static inline u32 code_id_of_leaf(struct code_ids *ids, struct pt_block *block)
{
    return block && block->user_data[AS_LEAF] ? block->user_data[AS_LEAF] - 1
                                              : code_ids_add_leaf(ids, block);
}

static inline u32 code_id_of_caller(struct code_ids *ids, const struct stack_frame *frame)
{
    return frame->position == AT_BLOCK_END && frame->block && frame->block->user_data[AS_CALLER]
               ? frame->block->user_data[AS_CALLER] - 1
               : code_ids_add_caller(ids, frame);
}

/*
 * Returns the id of the [truncated] frame, which is the root of stacks whose callers are missing.
 */
u32 code_id_of_truncation(struct code_ids *ids, enum cause why);

/* Sets the `entry_raw_frame` of a leaf's id. */
void code_ids_add_entry_frame(struct code_ids *ids, u32 id);

/*
 * Returns one raw frame for each instruction of a block, or the single raw frame of any other id.
 */
const u32 *code_id_raw_frames(const struct code_ids *ids, u32 id, size_t *count);

/* Returns whether the unwind tables say that the frame has no caller. */
bool trace_frame_is_outermost(const struct stack_frame *frame);
