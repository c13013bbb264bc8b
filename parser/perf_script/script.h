/*
 * What is kept of a text of `perf script`: its distinct frames, stacks and threads, and the totals
 * of each. The script owns all of it, and its parts refer to each other by id.
 */
#pragma once

#include "base/containers/interner.h"
#include "parser/source.h"

#define SCRIPT_BAD_LINES_LISTED 8

/* Strings are ids in the script's `names`, where this one is the empty string. */
#define SCRIPT_NO_NAME 0

struct script_frame {
    u64 address; /* as printed, or 0 unless the options keep it */
    u32 symbol, object, file;
    u32 line;
    u64 has_kernel_address; /* so wide that the struct has no padding */
};

/*
 * A stack is an array of entries, leaf first, and may be empty. An entry is a frame's id times two,
 * plus this flag if the frame is inlined into the next one.
 */
#define SCRIPT_INLINED_INTO_NEXT 1

struct script_event {
    struct script_event_key {
        u32 name;
        u32 has_periods;
    } key;
    bool has_call_graphs;
};

/* Where a sample is from. An id is -1 if the text lacks it, or the options do not keep it. */
struct script_origin {
    u32 event, comm;
    i32 pid, tid, cpu;
};

struct script_row {
    struct script_row_key {
        u32 origin, stack;
    } key;
    u64 samples, period;
};

struct script_sample {
    struct script_row_key key;
    u64 time, period;
};

struct script_bad_line {
    u64 number, offset;
    const char *cause; /* static */
};

/* What --header says. */
struct script_header {
    u32 hostname, os_release, perf_version, arch, cpu_model, command_line;
    u32 cpus;
};

struct perf_script {
    struct interner names;
    TABLE(struct script_frame) frames;
    struct interner stacks;
    TABLE(struct script_event) events; /* in the order of their first samples */
    TABLE(struct script_origin) origins;
    TABLE(struct script_row) rows;     /* empty if the options keep each sample */
    VEC(struct script_sample) samples; /* empty unless they do; in the order of the text */

    struct script_header header;
    u64 sample_count, lost_count;
    u64 timed_count;   /* of the samples that have a time */
    u64 off_cpu_count; /* of those that are off-CPU totals, whose times are not real */
    u64 first_time, last_time;
    bool has_pids, has_tids, has_cpus;
    bool has_stray_frames; /* which no sample's line came before */

    u64 bad_line_count;
    struct script_bad_line bad_lines[SCRIPT_BAD_LINES_LISTED]; /* the first few */

    u64 size;     /* of the whole lines, in bytes */
    u64 cut_size; /* of a last line that a fault in the source left unfinished */
    u64 digest;   /* of the text */
};

struct perf_script_options {
    bool keeps_each_sample, keeps_addresses, keeps_lines, keeps_ids, keeps_cpus;
    void (*report_progress)(void *context, const struct source *source);
    void *context;
};

void perf_script_deinit(struct perf_script *script);
