/*
 * What a trace does not say, and its decoder has to ask: who was running, and what code lay at an
 * address. The "world" is whoever answers, which keeps symbols out of the parser. Several decoders
 * may be asking at once.
 */
#pragma once

#include "base/cause.h"
#include "base/x86.h"

/* One thread's stay on a CPU, with the code that it saw. */
struct pt_scene {
    u32 buffer; /* the decoder sets this, and look() the rest */
    u32 stay;
    i32 pid, tid, cpu;
    u32 comm;
    u32 user_space, kernel_space; /* equal numbers mean equal code at all addresses */

    u64 since, until;   /* of the stay */
    u64 changes_at;     /* when its name or its spaces are next other than these */
    u64 replaced_at;    /* when some address next comes to mean other code */
    bool arrived;       /* the switch to it was seen in the code, or had been recorded as done */
    bool sees_switches; /* some block will say that it switches threads */
};

enum pt_cue {
    CUE_TIME,        /* whoever ran then */
    CUE_SAME_THREAD, /* the scene's own thread, as it was then */
    CUE_SWITCH,      /* the kernel is changing stacks */
};

/* Code as it is wherever and whenever it is mapped. */
struct pt_place {
    void *owner;
#if UINTPTR_MAX < UINT64_MAX
    u32 padding;
#endif
    u64 offset;
    u32 version;
    u32 is_passing; /* its address may mean another version at another time */
};

/* What a block is part of. The decoder itself heeds only the last two. */
struct pt_role {
    u64 function;     /* equal for all parts of a function; 0 if it is not known */
    bool is_offshoot; /* a part that was split off it, or that follows a label */
    bool starts_symbol, starts_function, starts_program, in_kernel, is_scheduler;
    bool is_filtered_out;
    bool switches_threads;
};

/* In place of a width, until a packet gives one. */
#define AS_THE_FILE_SAYS ((enum x86_width)0)

struct pt_code {
    enum cause cause; /* why there is none */
    struct span bytes;
    enum x86_width width;    /* that its file is for */
    u8 patched[X86_LONGEST]; /* room for them, should they lie nowhere else */
    u64 reach;               /* an instruction that begins this far on may have another role */
    struct pt_role role;
    u64 symbol_offset; /* one that stands for all with its symbol */
    u64 label_offset;  /* likewise, for all that the command does not tell from it */
    u64 label_reach;   /* for how many bytes that holds */
};

struct pt_world {
    void *context;
    void (*look)(void *context, struct pt_scene *scene, enum pt_cue cue, u64 time);

    /* False if nothing is mapped there. */
    bool (*place)(void *context, const struct pt_scene *scene, u64 runtime_addr, u64 time, u64 tsc,
                  struct pt_place *place);

    /* Fills in a zeroed `code`. */
    void (*read)(void *context, const struct pt_place *place, struct pt_code *code);
};
