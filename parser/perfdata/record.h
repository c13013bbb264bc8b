/*
 * The records of a recording, decoded and in the host's byte order. Whatever a record points to is
 * borrowed, and is valid only during the call that delivers it.
 */
#pragma once

#include "base/build_id.h"
#include "parser/perfdata/format.h"

/* With the attributes in the other order, gcc 14 for arm64 crashes on passing one to a function. */
typedef u64 unaligned_u64 __attribute__((may_alias, aligned(1)));
_Static_assert(_Alignof(unaligned_u64) == 1, "may_alias must not undo the alignment");

struct words {
    const unaligned_u64 *items;
    size_t count;
};

/* In place of a pid, tid or CPU that was not recorded. */
#define UNKNOWN_TASK (-1)
#define UNKNOWN_CPU (-1)

/* The time of a record. Records with equal times are ordered by their position in the file. */
struct perf_stamp {
    u64 time; /* 0 in a recording without times, and for what predates the recording */
    u64 position;
};

static inline int perf_stamp_compare(struct perf_stamp a, struct perf_stamp b)
{
    return a.time != b.time ? COMPARE(a.time, b.time) : COMPARE(a.position, b.position);
}

struct perf_sample {
    struct perf_stamp stamp;
    u64 ip;
    u64 period;
    u64 cgroup; /* its id, or 0 */
    u32 event;  /* an index into the header's events */
    i32 pid, tid, cpu;
    i32 guest; /* the pid of the virtual machine that the ids and addresses belong to, or 0 */
    u8 mode;   /* enum cpu_mode */
    bool user_is_32_bit;
    bool stack_filled;          /* the user stack goes on beyond the copy */
    bool lacks_deferred_frames; /* its CALLCHAIN_DEFERRED record is not in the file */

    struct words chain;     /* leaf first, with context markers */
    struct words branches;  /* newest first, BRANCH_WORDS each */
    struct words user_regs; /* one for each bit of the event's mask */
    struct span user_stack; /* from the stack pointer up, in the target's byte order */

    /* Each of these is 0 or empty if it was not recorded. */
    u64 data_address, data_source;
    u64 latency;     /* perf calls it the weight */
    struct span raw; /* a tracepoint's fields, in the target's byte order */
};

typedef void sample_fn(void *context, const struct perf_sample *sample);

static inline bool sample_is_of_guest(const struct perf_sample *sample)
{
    return sample->guest || mode_is_guest(sample->mode);
}

struct perf_mmap {
    i32 pid, tid;
    u64 start, size;
    u64 file_offset; /* for the kernel, the address of the symbol that ends its name */
    const char *path;
    bool in_kernel, executable, huge_pages;
    struct build_id build_id;
    u32 device_major, device_minor;
    u64 inode, generation;
    u64 corrupt_parts_before; /* how many corrupt parts precede it in the recording */
};

struct perf_comm {
    i32 pid, tid;
    const char *name;
    bool by_exec;
};

struct perf_fork {
    i32 pid, tid, parent_pid, parent_tid;
    bool synthesized; /* the task predates the recording, and its own maps follow */
};

struct perf_exit {
    i32 pid, tid;
    i32 cpu; /* or UNKNOWN_CPU */
};

/* Code that the kernel loaded or unloaded at run time, such as a BPF program. */
struct perf_ksymbol {
    u64 start, size;
    const char *name;
    bool removed;
};

/* The time range in which a corrupt part of the recording may have held sideband records. */
struct perf_corrupt_range {
    struct perf_stamp start, end;
};

/* A sideband record updates the threads and mappings that samples are resolved against. */
struct perf_sideband {
    struct perf_stamp stamp;
    enum {
        SIDEBAND_MMAP,
        SIDEBAND_COMM,
        SIDEBAND_FORK,
        SIDEBAND_EXIT,
        SIDEBAND_KSYMBOL,
        SIDEBAND_CORRUPTION
    } kind;
    union {
        struct perf_mmap mmap;
        struct perf_comm comm;
        struct perf_fork fork;
        struct perf_exit exit;
        struct perf_ksymbol ksymbol;
        struct perf_corrupt_range corruption; /* these are delivered after all the other records */
    };
};

/* A SWITCH or SWITCH_CPU_WIDE record: this thread has left a CPU, or has got one. */
struct perf_switch {
    struct perf_stamp stamp;
    i32 pid, tid, cpu;
    bool is_out, is_preempted;
};

/* A LOST record: the ring buffer of this CPU was full until now. */
struct perf_lost {
    struct perf_stamp stamp;
    i32 cpu;
};

struct pool;
struct sample_run;

/* Receives records in file order, which is not time order. Any of the functions may be NULL. */
struct perf_visitor {
    void *context;
    sample_fn *sample;
    void (*sideband)(void *context, const struct perf_sideband *sideband);
    void (*context_switch)(void *context, const struct perf_switch *record);
    void (*lost)(void *context, const struct perf_lost *record);

    /*
     * This is asked once a file's first sample has been delivered. If it returns a pool, most of
     * the file's samples go to `sample_run` and not to `sample`. Unless the file is compressed, it
     * is then read on the pool's threads.
     */
    struct pool *(*pool_for_runs)(void *context, u64 file_size);
    void (*sample_run)(void *context, const struct sample_run *run);

    /* No record that is still to come is earlier than `time`. */
    void (*watermark)(void *context, u64 time);

    /*
     * Called before the header changes. Events can change anywhere in a pipe, and cgroups in any
     * file.
     */
    void (*header_changing)(void *context);
};
