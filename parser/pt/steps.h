/*
 * The result of decoding: a list of steps, in order of execution. Most steps are runs of code. The
 * others are marks, which stand for everything else that happened, such as an interrupt or a gap.
 */
#pragma once

#include "parser/pt/blocks.h"

enum pt_step_kind {
    STEP_CODE,
    STEP_REPEAT,      /* code too: it stands for the steps of repeats->list[index] */
    STEP_CONTEXT,     /* the following steps ran in context_changes[index] */
    STEP_INTERRUPT,   /* it came before the instruction at `runtime_addr` */
    STEP_PAUSE,       /* tracing was disabled */
    STEP_TRANSACTION, /* a TSX transaction begins at `runtime_addr` */
    STEP_ABORT,       /* it was aborted before the instruction at `runtime_addr` */
    STEP_GAP,         /* gaps[index] describes it */
};

/*
 * A step of code is one block, or several blocks of one group with only direct jumps between them.
 * The target of its last branch is the address of the thread's next step.
 */
struct pt_step {
    struct pt_block *first; /* a mark has it only at a mapped address */
    union {
        struct pt_block *last;    /* in STEP_CODE */
        u64 earlier_instructions; /* in a STEP_REPEAT: how many its `interval` had before it */
    };
    u64 runtime_addr;
    u64 nanoseconds, cycles;
    u32 instructions;
    union {
        u32 branches; /* in code: how many were taken */
        u32 index;
    };
    union {
        i32 span;     /* in STEP_CODE: the distance from `runtime_addr` to the end of `last` */
        u32 interval; /* in a STEP_REPEAT that has time or cycles, if each step is timed */
    };
    u8 kind;
    bool branched; /* the branch at the end of `last` was taken */
};

/* One thread writes the steps and another reads them, so both prefetch this far ahead. */
#define STEP_PREFETCH_DISTANCE (2 * KIB)

struct pt_duration {
    u64 nanoseconds, cycles;
};

/* The time between two timing packets. It is divided evenly among the instructions that ran. */
struct pt_interval {
    double share_of_each;
    double nanoseconds, cycles;
};

/*
 * The time that some of an interval's first instructions took, but not all. A step's time is the
 * difference of two of these, so rounding loses nothing of the sum.
 */
static inline struct pt_duration pt_interval_so_far(const struct pt_interval *interval,
                                                    u64 instructions)
{
    double share = (double)(i64)instructions * interval->share_of_each;
    return (struct pt_duration){share * interval->nanoseconds, share * interval->cycles};
}

struct pt_context_change {
    struct pt_exec_context exec_context;
    size_t step; /* the index of its mark */
    u64 time;
    bool is_switch; /* the code shows that the context switch happened exactly here */
};

struct pt_gap {
    enum cause cause;
    void *object;     /* whose code caused the gap, or NULL */
    u64 offset, size; /* the bytes of the buffer that were skipped */
    u64 since, until; /* 0 and UINT64_MAX if the trace has no times */
    bool is_first;    /* no other gap has begun since the last PSB */
};

/* A zeroed list is empty. The steps point to blocks, which the block store owns. */
struct pt_steps {
    struct pt_repeats *repeats; /* borrowed; if it is NULL, no step is a STEP_REPEAT */
    VEC(struct pt_step) list;
    VEC(u64) marks; /* the indexes in `list` of the steps that are not code */
    VEC(struct pt_context_change) context_changes;
    VEC(struct pt_gap) gaps;
    VEC(struct pt_interval) intervals; /* empty unless there are repeats and each step is timed */
    u64 segments;                      /* how many PSBs were passed */
    u64 uncertain_regions; /* that may have run newer code than they were decoded with */
};

/* The address after a step of code. It is not valid for a STEP_REPEAT. */
static inline u64 pt_step_end(const struct pt_step *step)
{
    return step->runtime_addr + (u64)(i64)step->span;
}

static inline bool pt_step_is_mark(const struct pt_step *step)
{
    return step->kind > STEP_REPEAT;
}

/* Returns the index of the first mark after a step of code, or the length of the list. */
static inline size_t pt_steps_end_of_code(const struct pt_steps *steps, size_t step)
{
    size_t next = vec_count_up_to(&steps->marks, step);
    return next < steps->marks.count ? steps->marks.items[next] : steps->list.count;
}

static inline void pt_steps_clear(struct pt_steps *steps)
{
    steps->list.count = steps->marks.count = steps->context_changes.count = steps->gaps.count = 0;
    steps->intervals.count = steps->segments = steps->uncertain_regions = 0;
}

static inline void pt_steps_deinit(struct pt_steps *steps)
{
    vec_deinit(&steps->list);
    vec_deinit(&steps->marks);
    vec_deinit(&steps->context_changes);
    vec_deinit(&steps->gaps);
    vec_deinit(&steps->intervals);
}
