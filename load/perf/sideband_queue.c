#include "load/perf/sideband_queue.h"

#include "base/text.h"

/* How many changes, of all processes, are searched for the end of a program's start-up. */
#define LIBC_LOOKAHEAD 256

/* The one string that a change has, which the queue owns a copy of; or NULL. */
static const char **text_of(struct perf_sideband *sideband)
{
    switch (sideband->kind) {
    case SIDEBAND_MMAP:
        return &sideband->mapping.path;
    case SIDEBAND_COMM:
        return &sideband->rename.comm;
    case SIDEBAND_KSYMBOL:
        return &sideband->kernel_code.name;
    default:
        return NULL;
    }
}

static void release(struct perf_sideband *sideband)
{
    const char **text = text_of(sideband);
    if (text)
        free((char *)*text);
}

void sideband_queue_deinit(struct sideband_queue *queue)
{
    vec_foreach (sideband, &queue->records)
        release(sideband);
    vec_deinit(&queue->records);
}

void sideband_queue_add(struct sideband_queue *queue, const struct perf_sideband *sideband)
{
    vec_push(&queue->records, *sideband);
    const char **text = text_of(vec_last(&queue->records));
    if (text)
        *text = mem_strdup(*text);
}

static void apply_mapping(struct symbolizer *symbolizer, struct record_time when,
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

/* Whether the process of the first change goes on to map libc, and does nothing else before. */
static bool libc_follows(const struct perf_sideband *sideband, const struct perf_sideband *end)
{
    i32 pid = sideband->mapping.pid;
    for (end = sideband + MIN(end - sideband, LIBC_LOOKAHEAD); sideband < end; sideband++) {
        if (sideband->kind == SIDEBAND_MMAP && sideband->mapping.pid == pid &&
            path_is_libc(sideband->mapping.path))
            return true;
        if ((sideband->kind == SIDEBAND_COMM && sideband->rename.pid == pid) ||
            (sideband->kind == SIDEBAND_FORK && sideband->fork.pid == pid))
            break;
    }
    return false;
}

static void follow_user_mapping(struct doubts *doubts, struct record_time when,
                                const struct perf_sideband *sideband,
                                const struct perf_sideband *end)
{
    const struct perf_mmap *mapping = &sideband->mapping;
    struct process *process = tasks_process(doubts->tasks, when, mapping->pid, mapping->tid);
    if (mapping->executable)
        tasks_follow_exec(process, text_equal(mapping->path, "[vdso]"));
    doubts_add_mapping(doubts, process, mapping,
                       mapping->executable && doubts_awaits_libc(doubts, process) &&
                           libc_follows(sideband, end));
}

static void apply_rename(struct doubts *doubts, struct record_time when,
                         const struct perf_comm *from)
{
    tasks_set_comm(doubts->tasks, when, from->pid, from->tid, from->comm);
    if (from->by_exec) {
        tasks_exec(doubts->tasks, when, from->pid, from->tid);
        doubts_add_exec(doubts, tasks_process(doubts->tasks, when, from->pid, from->tid));
    }
}

static void apply_fork(struct doubts *doubts, struct record_time when, const struct perf_fork *fork)
{
    struct tasks *tasks = doubts->tasks;
    const struct process *parent = tasks_process(tasks, when, fork->parent_pid, fork->parent_tid);
    tasks_fork(tasks, when,
               (struct task_fork){fork->pid, fork->tid, fork->parent_pid, fork->parent_tid,
                                  !fork->synthesized});
    if (fork->pid == fork->tid && !fork->synthesized)
        doubts_add_fork(doubts, tasks_process(tasks, when, fork->pid, fork->tid), parent);
}

static struct record_time moment_of(struct perf_stamp stamp)
{
    return (struct record_time){stamp.time, stamp.position};
}

/* `end` is that of the queue, for a look at the changes that follow. */
static void apply(struct symbolizer *symbolizer, struct doubts *doubts,
                  const struct perf_sideband *sideband, const struct perf_sideband *end)
{
    struct record_time when = moment_of(sideband->stamp);
    const struct perf_ksymbol *code = &sideband->kernel_code;
    switch (sideband->kind) {
    case SIDEBAND_MMAP:
        apply_mapping(symbolizer, when, &sideband->mapping);
        if (!sideband->mapping.in_kernel)
            follow_user_mapping(doubts, when, sideband, end);
        break;
    case SIDEBAND_COMM:
        apply_rename(doubts, when, &sideband->rename);
        break;
    case SIDEBAND_FORK:
        apply_fork(doubts, when, &sideband->fork);
        break;
    case SIDEBAND_EXIT:
        tasks_exit(&symbolizer->tasks, when, sideband->exit.pid, sideband->exit.tid);
        break;
    case SIDEBAND_KSYMBOL:
        symbolizer_map_kernel_code(symbolizer, when, code->start, code->size,
                                   code->removed ? NULL : code->name);
        if (!code->removed)
            doubts_add_kernel_code(doubts, code->start, code->size);
        break;
    case SIDEBAND_CORRUPTION:
        doubts_add_loss(doubts, when, moment_of(sideband->loss.end));
        break;
    }
}

static int compare_stamps(const void *a, const void *b, void *unused)
{
    (void)unused;
    return perf_stamp_compare(*(const struct perf_stamp *)a, *(const struct perf_stamp *)b);
}

void sideband_queue_apply(struct sideband_queue *queue, u64 time, struct symbolizer *symbolizer,
                          struct doubts *doubts)
{
    vec_sort(&queue->records, compare_stamps, NULL);
    struct perf_sideband *sideband_queue = queue->records.items;
    size_t due = vec_count_up_to(&queue->records, time);
    for (size_t i = 0; i < due; i++) {
        apply(symbolizer, doubts, &sideband_queue[i], sideband_queue + queue->records.count);
        release(&sideband_queue[i]);
    }
    queue->records.count -= due;
    if (due)
        memmove(sideband_queue, sideband_queue + due,
                queue->records.count * sizeof *sideband_queue);
}
