/* The records that the kernel writes beside a trace. */
#pragma once

#include "tests/tracer/perf_file.h"

/* Where a record goes, and what its trailer says. */
struct recording_host {
    const struct options *options;
    struct out *records;
    u32 buffer;
    struct log_task task;
    u64 time;
};

void record_comm(struct recording_host origin, const char *name, bool by_exec);
void record_mmap(struct recording_host origin, const struct log_map *map, const char *path,
                 const struct build_id *id);
void record_fork(struct recording_host origin, struct log_task child);
void record_exit(struct recording_host origin, struct log_task parent);

enum switch_kind { SWITCH_IN, SWITCH_OUT, SWITCH_OUT_PREEMPTED };

/* `other` runs next, or ran before. */
void record_switch(struct recording_host origin, enum switch_kind kind, struct log_task other);
void record_itrace_start(struct recording_host origin);
void record_aux(struct recording_host origin, u64 offset, u64 size, bool is_truncated);
