/*
 * Summaries sum up a trace's steps on the thread that decoded them, so that the one thread that
 * keeps the call stacks has little left to do.
 *
 * A decoder does not know the stack on which its piece of the trace begins. But until the code
 * returns from the function that it began in, nothing depends on those outer frames. Such a run of
 * steps becomes one summary: a small call tree with its counts, and the frames that the run left on
 * the stack. The consumer only has to hang that tree beneath the thread's real stack.
 *
 *     steps       parse  lex  parse  lex  parse  emit  write │ returns to main │ main  exit
 *     summaries   parse ─┬─ lex                                                  main ── exit
 *                        └─ emit ── write
 *
 * A summary also ends at a mark, and at any transfer that may depend on the outer frames, such as a
 * longjmp. The consumer applies that transfer to the whole stack, so summaries change no result.
 */
#pragma once

#include "load/filter.h"
#include "load/pt/call_stack.h"
#include "load/pt/count/counts.h"

/* What the consumer needs summaries to have. */
struct summary_options {
    bool is_enabled; /* otherwise the consumer needs every step */
    bool leaves_only, has_edges, has_samples;
    struct time_window window; /* a summary is wholly inside it or wholly outside */
};

/* What ran in one group of blocks, with one stack. Parents come before their children. */
struct summary_node {
    u32 parent; /* NO_ID if it ran in the frame in which the summary began */
    union {
        u32 group;       /* while the summary is open */
        u32 child_count; /* afterwards */
    };
    struct pt_block *block; /* one of the group */
    struct pt_block *call;  /* one that called the node's children, or NULL if it has none */
    struct trace_counts counts;
};

/* A branch that was taken. `from_end` and `to_addr` are runtime addresses. */
struct summary_edge {
    struct pt_block *from, *to;
    u64 from_end, to_addr;
    u64 count;
};

/* One step in every few hundred instructions, for a timeline. */
struct summary_sample {
    u64 time;
    u32 node;
    struct trace_counts so_far; /* since the summary began, including this step */
};

/* The indexes from `first` up to `end`, in one of the lists of `struct summaries`. */
struct summary_range {
    u32 first, end;
};

/* It does not include the transfer to its first step, which ran in its first node. */
struct summary {
    struct summary_range nodes, edges, samples;
    struct trace_counts total;

    /* The state after its last step. */
    struct summary_range frames;
    struct stack_frame from;
    enum transfer transfer;
    u32 leaf;
    u64 time; /* valid only with `has_samples`, or with a window that has bounds */
};

/* A zeroed struct is empty. */
struct summaries {
    /* The marks, and each summary's first step, whose `index` is that of the summary in `list`. */
    struct pt_steps steps;

    VEC(struct summary) list;
    VEC(struct summary_node) nodes;
    VEC(struct summary_edge) edges;
    VEC(struct summary_sample) samples;
    VEC(struct stack_frame) frames;
};

static inline void summaries_deinit(struct summaries *summaries)
{
    pt_steps_deinit(&summaries->steps);
    vec_deinit(&summaries->list);
    vec_deinit(&summaries->nodes);
    vec_deinit(&summaries->edges);
    vec_deinit(&summaries->samples);
    vec_deinit(&summaries->frames);
}
