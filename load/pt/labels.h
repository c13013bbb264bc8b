/*
 * What the nodes of a trace's tree stand for. A caller's label is a raw frame. So is a leaf's,
 * where the command cannot tell a block's instructions apart; otherwise it is that block, which is
 * split into its instructions only when the tree is merged.
 */
#pragma once

#include "load/perf/stacks/raw_frames.h"
#include "load/pt/call_stack.h"
#include "load/pt/world.h"

struct trace_label {
    struct trace_label_key {
        u32 raw_frame;     /* of a block's first instruction */
        u32 size, version; /* of a block; both 0 for a raw frame */
    } key;
    u32 instructions;    /* of a block; 0 for a raw frame */
    u32 first_raw_frame; /* in `block_raw_frames` */
    u32 entry_raw_frame; /* plus one, for counting calls; 0 until there is one */
};

/* Set the first two and zero the rest. */
struct trace_labels {
    struct raw_frames *raw_frames;
    const struct trace_world *world;
    TABLE(struct trace_label) list;
    VEC(u32) block_raw_frames;
};

void trace_labels_deinit(struct trace_labels *labels);

u32 trace_labels_add_leaf(struct trace_labels *labels, struct pt_block *block);
u32 trace_labels_add_frame(struct trace_labels *labels, const struct stack_frame *frame);

/* A block keeps its two usual labels, plus one. */
enum { AS_LEAF, AS_CALLER };

static inline u32 trace_label_of_leaf(struct trace_labels *labels, struct pt_block *block)
{
    return block && block->labels[AS_LEAF] ? block->labels[AS_LEAF] - 1
                                           : trace_labels_add_leaf(labels, block);
}

static inline u32 trace_label_of_frame(struct trace_labels *labels, const struct stack_frame *frame)
{
    return frame->spot == SPOT_END && frame->block && frame->block->labels[AS_CALLER]
               ? frame->block->labels[AS_CALLER] - 1
               : trace_labels_add_frame(labels, frame);
}

/* The root of stacks whose callers are missing. */
u32 trace_label_of_cut(struct trace_labels *labels, enum cause why);

/* Gives a leaf's label its `entry_raw_frame`. */
void trace_labels_add_entry(struct trace_labels *labels, u32 label);

/* The raw frames of a label's instructions; just one, unless it is a block's. */
const u32 *trace_label_raw_frames(const struct trace_labels *labels, u32 label, size_t *count);

/* Whether the unwind tables say that a frame has no caller. */
bool trace_frame_is_outermost(const struct stack_frame *frame);
