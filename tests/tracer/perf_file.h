/*
 * The perf.data file around a trace, as `perf record -e intel_pt//u` lays it out: the trace event
 * and a dummy that tracks tasks, the records that describe them, and the features.
 */
#pragma once

#include "base/build_id.h"
#include "base/io/out.h"
#include "tests/tracer/log_format.h"
#include "tests/tracer/options.h"

enum perf_event { EVENT_TRACE, EVENT_TRACKING, EVENT_COUNT };

typedef VEC(struct log_task) task_vec;

struct named_build_id {
    char *path;
    struct build_id id;
};

struct perf_file {
    const struct options *options;
    const task_vec *tasks; /* all that there will be; the first is the traced command */
    struct out out;
    u64 size, data_offset;
    VEC(u64) trace_index; /* the offset and size of each AUXTRACE record */
    VEC(struct named_build_id) build_ids;
};

void perf_file_init(struct perf_file *file, const struct options *options, const task_vec *tasks);

/* Completes the file. */
void perf_file_deinit(struct perf_file *file);

static inline u32 perf_file_buffer_count(const struct perf_file *file)
{
    return file->options->cpus ? file->options->cpus : file->tasks->count;
}

static inline u64 perf_event_id(enum perf_event event, u32 buffer)
{
    return 1000 * (1 + event) + buffer;
}

void perf_file_records(struct perf_file *file, const struct out *records);
void perf_file_trace(struct perf_file *file, u32 buffer, u64 offset, struct span bytes, u64 tsc);
void perf_file_end_round(struct perf_file *file);
void perf_file_build_id(struct perf_file *file, const char *path, const struct build_id *id);
