#include "load/perf/sideband_queue.h"

#include "base/text.h"

/* How many changes, of all processes, are searched for the end of a program's start-up. */
#define LIBC_LOOKAHEAD 256

/* The one string that a change has, which the queue owns a copy of; or NULL. */
static const char **text_of(struct perf_change *change)
{
    switch (change->kind) {
    case CHANGE_MAPPING:
        return &change->mapping.path;
    case CHANGE_RENAME:
        return &change->rename.comm;
    case CHANGE_KERNEL_CODE:
        return &change->kernel_code.name;
    default:
        return NULL;
    }
}

static void release(struct perf_change *change)
{
    const char **text = text_of(change);
    if (text)
        free((char *)*text);
}

void change_queue_deinit(struct change_queue *queue)
{
    vec_foreach (change, &queue->changes)
        release(change);
    vec_deinit(&queue->changes);
}

void change_queue_add(struct change_queue *queue, const struct perf_change *change)
{
    vec_push(&queue->changes, *change);
    const char **text = text_of(vec_last(&queue->changes));
    if (text)
        *text = mem_strdup(*text);
}

static void apply_mapping(struct symbolizer *symbolizer, struct moment when,
                          const struct perf_mapping *from)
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
static bool libc_follows(const struct perf_change *change, const struct perf_change *end)
{
    i32 pid = change->mapping.pid;
    for (end = change + MIN(end - change, LIBC_LOOKAHEAD); change < end; change++) {
        if (change->kind == CHANGE_MAPPING && change->mapping.pid == pid &&
            path_is_libc(change->mapping.path))
            return true;
        if ((change->kind == CHANGE_RENAME && change->rename.pid == pid) ||
            (change->kind == CHANGE_FORK && change->fork.pid == pid))
            break;
    }
    return false;
}

static void follow_user_mapping(struct doubts *doubts, struct moment when,
                                const struct perf_change *change, const struct perf_change *end)
{
    const struct perf_mapping *mapping = &change->mapping;
    struct process *process = tasks_process(doubts->tasks, when, mapping->pid, mapping->tid);
    if (mapping->executable)
        tasks_follow_exec(process, text_equal(mapping->path, "[vdso]"));
    doubts_add_mapping(doubts, process, mapping,
                       mapping->executable && doubts_awaits_libc(doubts, process) &&
                           libc_follows(change, end));
}

static void apply_rename(struct doubts *doubts, struct moment when, const struct perf_rename *from)
{
    tasks_rename(doubts->tasks, when, from->pid, from->tid, from->comm);
    if (from->by_exec) {
        tasks_exec(doubts->tasks, when, from->pid, from->tid);
        doubts_add_exec(doubts, tasks_process(doubts->tasks, when, from->pid, from->tid));
    }
}

static void apply_fork(struct doubts *doubts, struct moment when, const struct perf_fork *fork)
{
    struct tasks *tasks = doubts->tasks;
    const struct process *parent = tasks_process(tasks, when, fork->parent_pid, fork->parent_tid);
    tasks_fork(tasks, when,
               (struct task_birth){fork->pid, fork->tid, fork->parent_pid, fork->parent_tid,
                                   !fork->synthesized});
    if (fork->pid == fork->tid && !fork->synthesized)
        doubts_add_fork(doubts, tasks_process(tasks, when, fork->pid, fork->tid), parent);
}

static struct moment moment_of(struct perf_stamp stamp)
{
    return (struct moment){stamp.time, stamp.position};
}

/* `end` is that of the queue, for a look at the changes that follow. */
static void apply(struct symbolizer *symbolizer, struct doubts *doubts,
                  const struct perf_change *change, const struct perf_change *end)
{
    struct moment when = moment_of(change->stamp);
    const struct perf_kernel_code *code = &change->kernel_code;
    switch (change->kind) {
    case CHANGE_MAPPING:
        apply_mapping(symbolizer, when, &change->mapping);
        if (!change->mapping.in_kernel)
            follow_user_mapping(doubts, when, change, end);
        break;
    case CHANGE_RENAME:
        apply_rename(doubts, when, &change->rename);
        break;
    case CHANGE_FORK:
        apply_fork(doubts, when, &change->fork);
        break;
    case CHANGE_EXIT:
        tasks_exit(&symbolizer->tasks, when, change->exit.pid, change->exit.tid);
        break;
    case CHANGE_KERNEL_CODE:
        symbolizer_map_kernel_code(symbolizer, when, code->start, code->size,
                                   code->removed ? NULL : code->name);
        if (!code->removed)
            doubts_add_kernel_code(doubts, code->start, code->size);
        break;
    case CHANGE_LOSS:
        doubts_add_loss(doubts, when, moment_of(change->loss.end));
        break;
    }
}

static int compare_stamps(const void *a, const void *b, void *unused)
{
    (void)unused;
    return perf_stamp_compare(*(const struct perf_stamp *)a, *(const struct perf_stamp *)b);
}

void change_queue_apply(struct change_queue *queue, u64 time, struct symbolizer *symbolizer,
                        struct doubts *doubts)
{
    vec_sort(&queue->changes, compare_stamps, NULL);
    struct perf_change *changes = queue->changes.items;
    size_t due = vec_count_up_to(&queue->changes, time);
    for (size_t i = 0; i < due; i++) {
        apply(symbolizer, doubts, &changes[i], changes + queue->changes.count);
        release(&changes[i]);
    }
    queue->changes.count -= due;
    if (due)
        memmove(changes, changes + due, queue->changes.count * sizeof *changes);
}
