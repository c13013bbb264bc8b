/*
 * Collects the parts of a recording that make up an Intel PT trace: its settings, where the bytes
 * of each AUX buffer are, and the records of context switches, forks and kernel text pokes. It
 * decodes no code. The trace owns all that it points to, apart from the source.
 */
#pragma once

#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/sideband.h"
#include "parser/pt/chunks.h"
#include "parser/pt/settings.h"

/* There is an AUX buffer for each CPU or, with `perf record --per-thread`, for each thread. */
struct trace_buffer {
    struct trace_buffer_key {
        i32 cpu;    /* or UNKNOWN_CPU */
        i32 thread; /* UNKNOWN_TASK in a CPU's buffer */
        u32 index;
    } key;
    i32 tid; /* in a CPU's buffer, the tid of perf's workload */
    pt_extents extents;
};

/* A thread is switched in or out. `position` is the record's rank in the file. */
struct trace_switch {
    u64 time, position;
    i32 cpu, pid, tid;
    enum {
        SWITCH_OUT,
        SWITCH_NEXT /* it is about to be switched in */,
        SWITCH_IN,
        SWITCH_EXIT
    } kind;
};

struct trace_fork {
    u64 time;
    i32 tid, parent_tid;
    bool is_process;
};

/*
 * A change to the kernel's code. Either span may be empty, as when a trampoline is created or
 * freed.
 */
struct text_poke {
    u64 runtime_addr, time;
    struct span before, after;
};

/* A zeroed struct means that the recording has no trace. */
struct perf_trace {
    struct pt_settings settings;
    bool is_snapshot, has_kernel;
    const char *filter;  /* as perf gave it to the kernel, or NULL */
    const char *refusal; /* why its control flow cannot be decoded, or NULL */
    struct {
        u64 first, last;
    } span; /* the times of its first and last packets; both 0 if it has no times */
    TABLE(struct trace_buffer) buffers;
    VEC(struct trace_switch) switches; /* switches, forks and pokes are in file order */
    VEC(struct trace_fork) forks;
    VEC(struct text_poke) pokes;

    /*
     * This source stays open for as long as the trace does, so its bytes are read in place. Bytes
     * from any other source, or from a pipe, are copied to the spool, a temporary file.
     */
    const struct source *lasting_source;
    u64 info[17];
    VEC(struct truncation) truncations;
    bool has_spool;
    int spool;
    u64 spool_size;
    struct error *error;
    struct arena arena;
};

void perf_trace_deinit(struct perf_trace *trace);

/*
 * These read from the cursor or the record's body, and leave it overrun if the record is corrupt.
 */
void perf_trace_read_info(struct perf_trace *trace, struct cursor *body);
void perf_trace_add_data(struct perf_trace *trace, struct record_stream *stream,
                         struct raw_record *record);
void perf_trace_add_record(struct perf_trace *trace, struct raw_record *record,
                           const struct trailer *trailer);

void perf_trace_add_fork(struct perf_trace *trace, const struct perf_sideband *fork);

/*
 * Call this after the last record. Returns the first error in spooling or in reading the buffers.
 */
struct error *perf_trace_finish(struct perf_trace *trace, const struct perf_events *events);

/* Logs each buffer that should begin with a PSB and does not. Call it after perf_trace_finish(). */
void perf_trace_check_starts(const struct perf_trace *trace, struct corruption_log *corruption);

/* Returns a name such as "CPU 3" or "thread 1234", which the caller frees. */
char *trace_buffer_name(const struct trace_buffer *buffer);
