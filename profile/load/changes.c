#include "profile/load/changes.h"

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

static void apply(struct symbolizer *symbolizer, const struct perf_change *change)
{
    struct moment when = {change->stamp.time, change->stamp.position};
    const struct perf_fork *fork = &change->fork;
    const struct perf_kernel_code *code = &change->kernel_code;
    switch (change->kind) {
    case CHANGE_MAPPING:
        apply_mapping(symbolizer, when, &change->mapping);
        break;
    case CHANGE_RENAME:
        tasks_rename(&symbolizer->tasks, when, change->rename.pid, change->rename.tid,
                     change->rename.comm);
        if (change->rename.by_exec)
            tasks_exec(&symbolizer->tasks, when, change->rename.pid, change->rename.tid);
        break;
    case CHANGE_FORK:
        tasks_fork(&symbolizer->tasks, when,
                   (struct task_birth){fork->pid, fork->tid, fork->parent_pid, fork->parent_tid,
                                       !fork->synthesized});
        break;
    case CHANGE_EXIT:
        tasks_exit(&symbolizer->tasks, when, change->exit.pid, change->exit.tid);
        break;
    case CHANGE_KERNEL_CODE:
        symbolizer_map_kernel_code(symbolizer, when, code->start, code->size,
                                   code->removed ? NULL : code->name);
        break;
    }
}

static int compare_stamps(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct perf_stamp *x = a, *y = b;
    return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->position, y->position);
}

void change_queue_apply(struct change_queue *queue, u64 time, struct symbolizer *symbolizer)
{
    vec_sort(&queue->changes, compare_stamps, NULL);
    struct perf_change *changes = queue->changes.items;
    size_t due = vec_count_up_to(&queue->changes, time);
    for (size_t i = 0; i < due; i++) {
        apply(symbolizer, &changes[i]);
        release(&changes[i]);
    }
    queue->changes.count -= due;
    if (due)
        memmove(changes, changes + due, queue->changes.count * sizeof *changes);
}
