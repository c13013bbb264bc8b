/*
 * Finds the user frames that a sample's call chain lacks. They come from unwinding a copy of the
 * user stack, from an LBR call stack, from recorded calls and returns, or from a link register.
 */
#pragma once

#include "load/perf/stacks/raw_frames.h"
#include "parser/perfdata/header/header.h"

/* The stack of the sample that is being processed. One draft is reused for all samples. */
struct stack_draft {
    const struct perf_header *header;
    struct raw_frames *raw_frames;
    bool rebuilds_callers;     /* from calls and returns, if there is no call chain */
    bool passed_old_lbr_depth; /* some LBR stack was deeper, so one of that depth is complete */

    VEC(u32) frames; /* raw frames, leaf first */
    enum chain_mark mark;
};

/*
 * Completes the draft, whose user frames begin at `first_user`. If the call chain's own frames
 * remain, it returns `chain_cut`. If it replaces them, it clears the draft's mark, and returns why
 * the new stack is truncated, or CAUSE_NONE.
 */
enum cause add_user_frames(struct stack_draft *draft, const struct perf_sample *sample,
                           const struct exec_context *exec_context, size_t first_user,
                           enum cause chain_cut);
