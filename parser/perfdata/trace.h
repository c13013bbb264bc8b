/*
 * The parts of a recording that make up an Intel PT trace: its settings, where the bytes of each
 * buffer lie, and the records that say who ran when and how the kernel's code was patched.
 */
#pragma once

#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/sideband.h"
#include "parser/pt/flow.h"

/* One for each CPU, or with `perf record --per-thread` for each thread. */
struct trace_buffer {
    struct trace_buffer_key {
        i32 cpu;    /* or UNKNOWN_CPU */
        i32 thread; /* or UNKNOWN_TASK, for a CPU's */
        u32 index;
    } key;
    i32 tid; /* on a CPU, that of perf's workload */
    pt_extents extents;
};

/* A thread comes onto a CPU or leaves it. */
struct trace_switch {
    u64 time, position;
    i32 cpu, pid, tid;
    enum { SWITCH_OUT, SWITCH_NEXT /* it is about to come in */, SWITCH_IN, SWITCH_EXIT } kind;
};

struct trace_fork {
    u64 time;
    i32 tid, parent_tid;
    bool is_process;
};

/* Either span may be empty, as when a trampoline is made or dropped. */
struct text_poke {
    u64 runtime_addr, time;
    struct span before, after;
};

/* Zeroed: there is no trace. */
struct perf_trace {
    struct pt_settings settings;
    bool is_snapshot, has_kernel;
    const char *filter;  /* as perf gave it to the kernel, or NULL */
    const char *no_flow; /* why it has no branches to follow, or NULL */
    struct {
        u64 first, last;
    } span; /* of its packets' times; both 0 if they have none */
    TABLE(struct trace_buffer) buffers;
    VEC(struct trace_switch) switches; /* these three in the order of the file */
    VEC(struct trace_fork) forks;
    VEC(struct text_poke) pokes;

    const struct source *lasting_source; /* outlasts the trace; bytes from any other are spooled */
    u64 info[17];
    VEC(struct truncation) truncations;
    bool has_spool;
    int spool;
    u64 spool_size;
    struct error *error;
    struct arena arena;
};

void perf_trace_deinit(struct perf_trace *trace);

/* These read on in the cursor or the record's body, which is overrun if it is corrupt. */
void perf_trace_read_info(struct perf_trace *trace, struct cursor *body);
void perf_trace_add_data(struct perf_trace *trace, struct record_stream *stream,
                         struct raw_record *record);
void perf_trace_add_record(struct perf_trace *trace, struct raw_record *record,
                           const struct trailer *trailer);

void perf_trace_add_fork(struct perf_trace *trace, const struct perf_sideband *fork);

/* After the last record. */
struct error *perf_trace_finish(struct perf_trace *trace, const struct perf_events *events);

/* After that: notes each buffer that should begin with a PSB and does not. */
void perf_trace_check_starts(const struct perf_trace *trace, struct corruption_log *corruption);

/* "CPU 3" or "thread 1234". The caller frees it. */
char *trace_buffer_name(const struct trace_buffer *buffer);
