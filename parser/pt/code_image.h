/*
 * The callbacks through which the decoder learns what a trace does not say: which thread was
 * running, and what code was at an address. The loader implements them, which keeps symbols out of
 * the parser. Several decoders may call them at the same time.
 */
#pragma once

#include "base/cause.h"
#include "base/x86.h"

/* An execution context: a thread during one timeslice, with its name and its address spaces. */
struct pt_exec_context {
    u32 buffer; /* the decoder sets this field, and update_context() sets the others */
    u32 timeslice;
    i32 pid, tid, cpu;
    u32 comm;
    u32 user_space, kernel_space; /* equal ids mean equal code at all addresses */

    u64 since, until;     /* the bounds of the timeslice */
    u64 changes_at;       /* when the comm or an address space next changes */
    u64 replaced_at;      /* when other code is next mapped at an address that is in use */
    bool is_switched_in;  /* the switch to this thread was decoded, or was recorded as complete */
    bool has_switch_code; /* context switches show in the code, as `switches_threads` */
};

/* The address space that an address is in. */
static inline u32 pt_space_at(const struct pt_exec_context *exec_context, u64 runtime_addr)
{
    return runtime_addr >> 63 ? exec_context->kernel_space : exec_context->user_space;
}

/* Which context update_context() is to find. */
enum pt_context_lookup {
    LOOKUP_BY_TIME,      /* the thread that was running at the given time */
    LOOKUP_SAME_THREAD,  /* the current thread, with its comm and address spaces at that time */
    LOOKUP_AFTER_SWITCH, /* the next thread, because the kernel is switching stacks */
};

/* Identifies code independently of where and when it is mapped. It is hashed as bytes. */
struct pt_code_address {
    void *object; /* opaque to the decoder */
#if UINTPTR_MAX < UINT64_MAX
    u32 padding;
#endif
    u64 offset;
    u32 version;      /* tells apart the contents of patched or JIT-compiled code */
    u32 is_transient; /* the same runtime address may resolve to another version at another time */
};

/* What the image knows about the code at an address. The decoder uses only the last two fields. */
struct pt_code_info {
    u64 function;           /* the same for all parts of a function; 0 if it is not known */
    bool is_secondary_part; /* a .cold part, or code after a local assembler symbol */
    bool starts_symbol, starts_function, starts_program, in_kernel, is_scheduler;
    bool is_filtered_out;  /* it is outside the ranges of `perf record --filter` */
    bool switches_threads; /* the next thread is running from here on */
};

/* Stands for the width of the object's own code, until a MODE.Exec packet gives one. */
#define WIDTH_FROM_FILE ((enum x86_width)0)

/* The result of reading code at an address. */
struct pt_code {
    enum cause cause;        /* why the code cannot be read, or CAUSE_NONE */
    struct span bytes;       /* borrowed from the image, or in `patched` */
    enum x86_width width;    /* that the object was built for */
    u8 patched[X86_LONGEST]; /* room for an instruction that is not in any file */
    u64 valid_size;          /* an instruction that starts this far on may have other `info` */
    struct pt_code_info info;
    u64 symbol_offset; /* one offset that represents all offsets with the same symbol */

    /* Code with the same `group_offset` need not be told apart, so it can share a step. */
    u64 group_offset;
    u64 group_valid_size; /* for how many bytes that offset holds */
};

struct pt_code_image {
    void *context; /* the first argument of each callback */

    void (*update_context)(void *context, struct pt_exec_context *exec_context,
                           enum pt_context_lookup lookup, u64 time);

    /* Returns false if nothing is mapped at the address at that time. */
    bool (*resolve)(void *context, const struct pt_exec_context *exec_context, u64 runtime_addr,
                    u64 time, u64 tsc, struct pt_code_address *address);

    /* Fills in `code`, which the caller has zeroed. */
    void (*read)(void *context, const struct pt_code_address *address, struct pt_code *code);
};
