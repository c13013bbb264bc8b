#include "load/perf/labels/processes.h"

#include "base/text.h"

/* Processes below this depth are shown as children of their ancestor at this depth. */
#define ANCESTOR_LIMIT 128

struct width_version {
    struct record_time since;
    bool is_32_bit;
};

struct process_facts {
    u32 parent, depth;
    VEC(struct width_version) widths;
};

void processes_deinit(struct processes *self)
{
    vec_foreach (facts, &self->list)
        vec_deinit(&facts->widths);
    vec_deinit(&self->list);
    data_maps_destroy(self->data_maps);
    prefix_tree_deinit(&self->ancestors);
}

static const struct process_facts *find_facts(const struct processes *self,
                                              const struct process *process)
{
    static const struct process_facts unknown = {.parent = TREE_ROOT};
    return process && process->number < self->list.count ? &self->list.items[process->number]
                                                         : &unknown;
}

static struct process_facts *add_facts(struct processes *self, const struct process *process)
{
    while (self->list.count <= process->number)
        vec_push(&self->list, {.parent = TREE_ROOT});
    return &self->list.items[process->number];
}

u32 processes_find_parent(const struct processes *self, const struct process *process)
{
    return find_facts(self, process)->parent;
}

bool processes_is_32_bit(const struct processes *self, const struct process *process,
                         struct record_time when)
{
    const struct width_version *version = VERSION_AT_TIME(&find_facts(self, process)->widths, when);
    return version && version->is_32_bit;
}

static void set_width(struct processes *self, const struct process *process,
                      struct record_time when, bool is_32_bit)
{
    if (process && is_32_bit != processes_is_32_bit(self, process, when))
        vec_push(&add_facts(self, process)->widths, {when, is_32_bit});
}

static void add_fork(struct processes *self, const struct tasks *tasks,
                     const struct perf_fork *fork)
{
    struct record_time now = tasks->latest;
    struct task_view parent = tasks_view(tasks, fork->parent_pid, fork->parent_pid, now);
    const struct process *child = tasks_view(tasks, fork->pid, fork->tid, now).process;
    if (!child || child == parent.process)
        return;
    if (!self->ancestors.nodes.count)
        prefix_tree_init(&self->ancestors);

    struct process_facts above = *find_facts(self, parent.process);
    bool is_shown = parent.comm != NO_ID && fork->parent_pid > 0 && above.depth < ANCESTOR_LIMIT;
    struct process_facts *facts = add_facts(self, child);
    facts->parent =
        is_shown ? prefix_tree_child(&self->ancestors, above.parent, parent.comm) : above.parent;
    facts->depth = above.depth + is_shown;
    set_width(self, child, now, processes_is_32_bit(self, parent.process, now));
}

void processes_update(struct processes *self, const struct tasks *tasks,
                      const struct perf_sideband *sideband)
{
    const struct perf_mmap *mmap = &sideband->mmap;
    if (self->data_maps)
        data_maps_update(self->data_maps, sideband);
    if (sideband->kind == SIDEBAND_FORK && sideband->fork.pid == sideband->fork.tid)
        add_fork(self, tasks, &sideband->fork);
    else if (sideband->kind == SIDEBAND_MMAP && !mmap->in_kernel &&
             text_equal(mmap->path, "[vdso]"))
        set_width(self, tasks_view(tasks, mmap->pid, mmap->tid, tasks->latest).process,
                  tasks->latest, mmap->start <= UINT32_MAX);
}
