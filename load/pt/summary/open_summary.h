/* Adds steps of code to the summary that is being built. This is the hot loop of counting. */
#pragma once

#include "load/pt/summary/summaries.h"
#include "parser/pt/repeats.h"

/* A zeroed one is ready for open_summary_reset(). */
struct open_summary {
    struct summary_options options;
    struct summaries *out;
    const struct pt_repeats *repeats;
    const struct pt_interval *intervals;
    bool times_each_step; /* otherwise a repeat's last step gets all of its time */
    bool is_detailed;     /* it needs times, edges or samples */
    struct summary_index *index;
    u64 time;         /* of the next step */
    i64 until_sample; /* instructions */

    enum { SUMMARY_CLOSED, SUMMARY_OPEN, SUMMARY_FULL } state;
    bool is_in_window;
    struct summary summary;
    struct call_stack stack; /* only the frames that the summary has pushed */

    /* These belong to load/pt/summary/repeat_uses. */
    VEC(struct repeat_use) uses;
    u32 earlier_uses; /* how many uses the earlier summaries had */
    VEC(struct repeated_step) repeated_steps;
    VEC(struct repeated_time) repeated_times; /* beside `repeated_steps`, with `times_each_step` */
    VEC(struct stack_frame) repeated_frames;
};

void open_summary_deinit(struct open_summary *open);

/* Prepares for adding summaries to `out`, which must be empty. */
void open_summary_reset(struct open_summary *open, struct summaries *out,
                        const struct summary_options *options, bool times_each_step);

/* Begins and ends summaries as the steps require. */
void open_summary_add(struct open_summary *open, const struct pt_step *first,
                      const struct pt_step *end);

/* Ends the summary, if one is open. */
void open_summary_end(struct open_summary *open);
