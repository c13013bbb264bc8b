#include "tests/tracer/records.h"

#include "tests/tracer/fields.h"

#include <sys/mman.h>

static void finish(struct recording_host origin, size_t start, enum perf_event event)
{
    put_u32s(origin.records, origin.task.pid, origin.task.tid);
    if (origin.options->timing)
        put_u64(origin.records, origin.time);
    if (origin.options->cpus)
        put_u32s(origin.records, origin.buffer, 0);
    put_u64(origin.records, perf_event_id(event, origin.buffer));
    end_record(origin.records, start);
}

void record_comm(struct recording_host origin, const char *name, bool by_exec)
{
    struct out *out = origin.records;
    size_t start = begin_record(out, PERF_RECORD_COMM, by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_u32s(out, origin.task.pid, origin.task.tid);
    put_padded(out, name, 8);
    finish(origin, start, EVENT_TRACKING);
}

void record_mmap(struct recording_host origin, const struct log_map *map, const char *path,
                 const struct build_id *id)
{
    struct out *out = origin.records;
    bool has_id = origin.options->build_id_mmaps && id->size && map->inode;
    size_t start =
        begin_record(out, PERF_RECORD_MMAP2,
                     PERF_RECORD_MISC_USER | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
    put_u32s(out, origin.task.pid, origin.task.tid);
    put_u64(out, map->start);
    put_u64(out, map->end - map->start);
    put_u64(out, map->file_offset);
    if (has_id) {
        out_bytes(out, &id->size, sizeof id->size);
        out_bytes(out, id->bytes, BUILD_ID_MAX);
    } else {
        put_u32s(out, map->major, map->minor);
        put_u64(out, map->inode);
        put_u64(out, 0); /* the generation, which /proc does not give */
    }
    put_u32s(out, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    put_padded(out, path, 8);
    finish(origin, start, EVENT_TRACKING);
}

static void record_task(struct recording_host origin, u32 type, struct log_task task,
                        struct log_task parent)
{
    size_t start = begin_record(origin.records, type, 0);
    put_u32s(origin.records, task.pid, parent.pid);
    put_u32s(origin.records, task.tid, parent.tid);
    put_u64(origin.records, origin.time);
    finish(origin, start, EVENT_TRACKING);
}

void record_fork(struct recording_host origin, struct log_task child)
{
    record_task(origin, PERF_RECORD_FORK, child, origin.task);
}

void record_exit(struct recording_host origin, struct log_task parent)
{
    record_task(origin, PERF_RECORD_EXIT, origin.task, parent);
}

void record_switch(struct recording_host origin, enum switch_kind kind, struct log_task other)
{
    bool is_wide = origin.options->cpu_wide;
    if (!origin.options->cpus || (!is_wide && !origin.task.tid))
        return;
    u16 misc = (kind != SWITCH_IN ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
               (kind == SWITCH_OUT_PREEMPTED ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
    size_t start = begin_record(origin.records,
                                is_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, misc);
    if (is_wide)
        put_u32s(origin.records, other.pid, other.tid);
    finish(origin, start, EVENT_TRACKING);
}

void record_itrace_start(struct recording_host origin)
{
    size_t start = begin_record(origin.records, PERF_RECORD_ITRACE_START, 0);
    put_u32s(origin.records, origin.task.pid, origin.task.tid);
    finish(origin, start, EVENT_TRACE);
}

void record_aux(struct recording_host origin, u64 offset, u64 size, bool is_truncated)
{
    size_t start = begin_record(origin.records, PERF_RECORD_AUX, 0);
    put_u64(origin.records, offset);
    put_u64(origin.records, size);
    put_u64(origin.records, is_truncated ? PERF_AUX_FLAG_TRUNCATED : 0);
    finish(origin, start, EVENT_TRACE);
}
