#include "load/perf/sideband_queue.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"

/* How many records, of any process, are searched for the MMAP of a new program's libc. */
#define LIBC_LOOKAHEAD 256

/* Returns the address of the record's one string, or NULL if it has none. */
static const char **text_of(struct perf_sideband *sideband)
{
    switch (sideband->kind) {
    case SIDEBAND_MMAP:
        return &sideband->mmap.path;
    case SIDEBAND_COMM:
        return &sideband->comm.name;
    case SIDEBAND_KSYMBOL:
        return &sideband->ksymbol.name;
    default:
        return NULL;
    }
}

void sideband_queue_deinit(struct sideband_queue *queue)
{
    interner_deinit(&queue->texts);
    vec_deinit(&queue->records);
}

void sideband_queue_add(struct sideband_queue *queue, const struct perf_sideband *sideband)
{
    if (!sideband_queue_has_due(queue, sideband->stamp.time))
        queue->earliest_time = sideband->stamp.time;
    vec_push(&queue->records, *sideband);
    const char **text = text_of(vec_last(&queue->records));
    if (text)
        *text = interned(&queue->texts, intern(&queue->texts, *text));
}

static void apply_mmap(struct symbolizer *symbolizer, struct record_time when,
                       const struct perf_mmap *from)
{
    struct recorded_mapping mapping = {
        .pid = from->pid,
        .tid = from->tid,
        .start = from->start,
        .size = from->size,
        .file_offset = from->file_offset,
        .path = from->path,
        .executable = from->executable,
        .huge_pages = from->huge_pages,
        .build_id = from->build_id,
        .identity = {from->device_major, from->device_minor, from->inode, from->generation},
    };
    if (from->in_kernel)
        symbolizer_map_kernel(symbolizer, when, &mapping);
    else
        symbolizer_map_user(symbolizer, when, &mapping);
}

/* Whether the first record's process goes on to map libc, before any COMM or FORK of its own. */
static bool libc_follows(const struct perf_sideband *sideband, const struct perf_sideband *end)
{
    i32 pid = sideband->mmap.pid;
    for (end = sideband + MIN(end - sideband, LIBC_LOOKAHEAD); sideband < end; sideband++) {
        if (sideband->kind == SIDEBAND_MMAP && sideband->mmap.pid == pid &&
            path_is_libc(sideband->mmap.path))
            return true;
        if ((sideband->kind == SIDEBAND_COMM && sideband->comm.pid == pid) ||
            (sideband->kind == SIDEBAND_FORK && sideband->fork.pid == pid))
            break;
    }
    return false;
}

static void follow_user_mapping(struct suspect_maps *suspects, struct record_time when,
                                const struct perf_sideband *sideband,
                                const struct perf_sideband *end)
{
    const struct perf_mmap *mapping = &sideband->mmap;
    struct process *process = tasks_process(suspects->tasks, when, mapping->pid, mapping->tid);
    if (mapping->executable)
        tasks_follow_exec(process, text_equal(mapping->path, "[vdso]"));
    suspect_maps_add_mmap(suspects, process, mapping,
                          mapping->executable && suspect_maps_awaits_libc(suspects, process) &&
                              libc_follows(sideband, end));
}

static void apply_comm(struct suspect_maps *suspects, struct record_time when,
                       const struct perf_comm *from)
{
    tasks_set_comm(suspects->tasks, when, from->pid, from->tid, from->name);
    if (from->by_exec) {
        tasks_exec(suspects->tasks, when, from->pid, from->tid);
        suspect_maps_add_exec(suspects, tasks_process(suspects->tasks, when, from->pid, from->tid));
    }
}

static void apply_fork(struct suspect_maps *suspects, struct record_time when,
                       const struct perf_fork *fork)
{
    struct tasks *tasks = suspects->tasks;
    const struct process *parent = tasks_process(tasks, when, fork->parent_pid, fork->parent_tid);
    tasks_fork(tasks, when,
               (struct task_fork){.pid = fork->pid,
                                  .tid = fork->tid,
                                  .parent_pid = fork->parent_pid,
                                  .parent_tid = fork->parent_tid,
                                  .inherits_maps = !fork->synthesized});
    if (fork->pid == fork->tid && !fork->synthesized)
        suspect_maps_add_fork(suspects, tasks_process(tasks, when, fork->pid, fork->tid), parent);
}

static struct record_time record_time_of(struct perf_stamp stamp)
{
    return (struct record_time){stamp.time, stamp.position};
}

/* `end` is the end of the queue, so that the following records can be searched. */
static void apply(struct symbolizer *symbolizer, struct suspect_maps *suspects,
                  const struct perf_sideband *sideband, const struct perf_sideband *end)
{
    struct record_time when = record_time_of(sideband->stamp);
    const struct perf_ksymbol *code = &sideband->ksymbol;
    switch (sideband->kind) {
    case SIDEBAND_MMAP:
        apply_mmap(symbolizer, when, &sideband->mmap);
        if (!sideband->mmap.in_kernel)
            follow_user_mapping(suspects, when, sideband, end);
        break;
    case SIDEBAND_COMM:
        apply_comm(suspects, when, &sideband->comm);
        break;
    case SIDEBAND_FORK:
        apply_fork(suspects, when, &sideband->fork);
        break;
    case SIDEBAND_EXIT:
        tasks_exit(&symbolizer->tasks, when, sideband->exit.pid, sideband->exit.tid);
        break;
    case SIDEBAND_KSYMBOL:
        symbolizer_map_kernel_code(symbolizer, when, code->start, code->size,
                                   code->removed ? NULL : code->name);
        if (!code->removed)
            suspect_maps_add_ksymbol(suspects, code->start, code->size);
        break;
    case SIDEBAND_CORRUPTION:
        suspect_maps_add_corruption(suspects, when, record_time_of(sideband->corruption.end));
        break;
    }
}

static int compare_stamps(const void *a, const void *b, void *unused)
{
    (void)unused;
    return perf_stamp_compare(*(const struct perf_stamp *)a, *(const struct perf_stamp *)b);
}

void sideband_queue_apply(struct sideband_queue *queue, u64 time, struct symbolizer *symbolizer,
                          struct suspect_maps *suspects, struct processes *processes)
{
    /* The first sort is by time alone, and nearly always leaves the second nothing to do. */
    vec_sort_by_leading_u64(&queue->records);
    vec_sort(&queue->records, compare_stamps, NULL);
    struct perf_sideband *records = queue->records.items;
    size_t due = vec_count_up_to(&queue->records, time);
    for (size_t i = 0; i < due; i++) {
        apply(symbolizer, suspects, &records[i], records + queue->records.count);
        processes_update(processes, &symbolizer->tasks, &records[i]);
    }
    queue->records.count -= due;
    if (due)
        memmove(records, records + due, queue->records.count * sizeof *records);
    if (queue->records.count)
        queue->earliest_time = records->stamp.time;
    else
        interner_deinit(&queue->texts);
}
