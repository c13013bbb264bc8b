/* What a piece of a trace comes to: the code that ran, in order, with marks for all else. */
#pragma once

#include "parser/pt/blocks.h"

enum pt_step_kind {
    STEP_CODE,
    STEP_SCENE,       /* what follows belongs to scenes[note] */
    STEP_INTERRUPT,   /* came before the instruction at `runtime_addr` */
    STEP_PAUSE,       /* the thread has gone where the trace does not follow */
    STEP_TRANSACTION, /* begins at `runtime_addr` */
    STEP_ABORT,       /* of the transaction, before the instruction at `runtime_addr` */
    STEP_GAP,         /* gaps[note] */
};

/*
 * A step of code is one block, or several of one group with only direct jumps between them. Where
 * its last branch led is where the thread's next step is.
 */
struct pt_step {
    struct pt_block *first, *last; /* a mark with an address has `first` alone, if it is mapped */
    u64 runtime_addr;
    u64 nanoseconds, cycles;
    u32 instructions;
    union {
        u32 branches; /* that were taken */
        u32 note;
    };
    i32 span; /* from its address to the end of `last` */
    u8 kind;
    bool branched; /* at the end of `last` */
};

/* Steps are written by one thread and read by another, and each asks for them this far ahead. */
#define STEP_PREFETCH_DISTANCE (2 * KIB)

struct pt_scene_note {
    struct pt_scene scene;
    size_t step; /* its mark */
    u64 time;
    bool is_switch; /* the code shows that the thread changes just here */
};

struct pt_gap {
    enum cause cause;
    void *owner;      /* of the code that is to blame, or NULL */
    u64 offset, size; /* in the buffer: what was passed over */
    u64 since, until; /* 0 and UINT64_MAX where the trace has no times */
    bool is_first;    /* since the last PSB */
};

/* Zeroed: empty. */
struct pt_steps {
    VEC(struct pt_step) list;
    VEC(u64) marks; /* where in the list the steps are that are not code */
    VEC(struct pt_scene_note) scenes;
    VEC(struct pt_gap) gaps;
    u64 segments; /* the PSBs that were passed */
    u64 doubts;   /* stretches that could have run in other code than they were decoded with */
};

/* Where the run of code that a step is in ends. */
static inline size_t pt_steps_end_of_code(const struct pt_steps *steps, size_t step)
{
    size_t next = vec_count_up_to(&steps->marks, step);
    return next < steps->marks.count ? steps->marks.items[next] : steps->list.count;
}

static inline void pt_steps_clear(struct pt_steps *steps)
{
    steps->list.count = steps->marks.count = steps->scenes.count = steps->gaps.count = 0;
    steps->segments = steps->doubts = 0;
}

static inline void pt_steps_deinit(struct pt_steps *steps)
{
    vec_deinit(&steps->list);
    vec_deinit(&steps->marks);
    vec_deinit(&steps->scenes);
    vec_deinit(&steps->gaps);
}
