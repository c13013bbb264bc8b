#include "symbolize/maps/tasks.h"

#define IDLE_TASK 0

/* execve maps a program, its loader and the vdso, and none has more than a few code segments. */
#define EXEC_MAPPING_LIMIT 8

/* What a fork, an exec and a few libraries give. Growing to that would take most of their time. */
#define USUAL_VERSIONS 8
#define USUAL_GENERATIONS 2

struct thread_state {
    struct record_time since;
    u32 comm;
    struct process *process;
    struct record_time comm_set_at; /* earlier than `since` if it inherited its comm */
};

struct thread {
    i32 tid;
    VEC(struct thread_state) states;
};

const void *version_at_time(const void *items, size_t count, size_t item_size,
                            struct record_time when)
{
    size_t low = 0, high = count;
    for (size_t probe = count - 1; low < high; probe = low + (high - low) / 2) { /* newest first */
        if (record_time_before(
                when, *(const struct record_time *)((const u8 *)items + probe * item_size)))
            high = probe;
        else
            low = probe + 1;
    }
    return low ? (const u8 *)items + (low - 1) * item_size : NULL;
}

u32 process_space_id(const struct process *process)
{
    return process->versions.count ? vec_last(&process->versions)->space_id : EMPTY_ADDRESS_SPACE;
}

static struct process *new_process(struct tasks *tasks, i32 pid)
{
    struct process *process = NEW(struct process);
    process->pid = pid;
    process->number = tasks->processes.count;
    vec_reserve(&process->versions, USUAL_VERSIONS);
    vec_reserve(&process->map_generations, USUAL_GENERATIONS);
    vec_push(&tasks->processes, process);
    return process;
}

static void set_state(struct tasks *tasks, i32 tid, struct thread_state state)
{
    struct thread *thread = table_entry(&tasks->threads, &tid);
    vec_push(&thread->states, state);
}

/*
 * Whether a record with this pid and tid can belong to that state. An exiting task has a pid of -1,
 * and during a context switch the idle task can be recorded with another task's pid.
 */
static bool can_be_in(const struct thread_state *state, i32 pid, i32 tid)
{
    return state->process->pid == pid || pid < 0 || tid == IDLE_TASK;
}

/* The newest state of a thread, unless it is unknown or was last seen in another process. */
static const struct thread_state *known_state(const struct tasks *tasks, i32 pid, i32 tid)
{
    u32 found = table_find(&tasks->threads, &tid);
    if (found == NO_ID)
        return NULL;
    const struct thread_state *state = vec_last(&tasks->threads.items[found].states);
    return can_be_in(state, pid, tid) ? state : NULL;
}

/*
 * A thread that appears without a FORK record is assumed to have existed from the start, unless its
 * tid was used before.
 */
static struct thread_state current_state(struct tasks *tasks, i32 pid, i32 tid)
{
    const struct thread_state *known = known_state(tasks, pid, tid);
    if (known)
        return *known;
    struct thread_state state = {
        .comm = NO_ID,
        .process = pid == tid ? new_process(tasks, pid) : current_state(tasks, pid, pid).process,
    };
    if (table_find(&tasks->threads, &tid) != NO_ID)
        state.since = tasks->latest;
    set_state(tasks, tid, state);
    return state;
}

struct record_time tasks_advance(struct tasks *tasks, struct record_time when)
{
    if (record_time_before(tasks->latest, when))
        tasks->latest = when;
    return tasks->latest;
}

void tasks_init(struct tasks *tasks)
{
    *tasks = (struct tasks){0};
    tasks_set_comm(tasks, (struct record_time){0}, IDLE_TASK, IDLE_TASK, "swapper");
}

void tasks_deinit(struct tasks *tasks)
{
    vec_foreach (thread, &tasks->threads)
        vec_deinit(&thread->states);
    vec_foreach (process, &tasks->processes) {
        vec_deinit(&(*process)->versions);
        vec_deinit(&(*process)->map_generations);
        free(*process);
    }
    table_deinit(&tasks->threads);
    vec_deinit(&tasks->processes);
    vec_deinit(&tasks->kernel.versions);
    vec_deinit(&tasks->kernel.map_generations);
    interner_deinit(&tasks->comms);
    address_spaces_deinit(&tasks->spaces);
}

struct process *tasks_process(struct tasks *tasks, struct record_time when, i32 pid, i32 tid)
{
    tasks_advance(tasks, when);
    return current_state(tasks, pid, tid).process;
}

static void add_version(struct process *process, struct record_time when, u32 space_id)
{
    struct space_version version = {0};
    if (process->versions.count)
        version = *vec_last(&process->versions);
    version.since = when;
    version.space_id = space_id;
    vec_push(&process->versions, version);
}

static void set_space(struct process *process, struct record_time when, u32 space_id, bool replaces)
{
    add_version(process, when, space_id);
    if (replaces || !process->map_generations.count)
        vec_push(&process->map_generations,
                 {.since = replaces ? when : (struct record_time){0}, .replaces = replaces});
    vec_last(&process->map_generations)->last_space_id = space_id;
}

void tasks_set_address_space(struct tasks *tasks, struct process *process, u32 space_id)
{
    set_space(process, tasks->latest, space_id, true);
}

void tasks_map(struct tasks *tasks, struct record_time when, struct process *process,
               struct mapping mapping)
{
    u32 old = process_space_id(process), space_id = address_space_map(&tasks->spaces, old, mapping);
    if (space_id != old)
        set_space(process, tasks_advance(tasks, when), space_id,
                  address_space_replaces(&tasks->spaces, old, mapping));
}

void tasks_exec(struct tasks *tasks, struct record_time when, i32 pid, i32 tid)
{
    struct process *process = tasks_process(tasks, when, pid, tid);
    if (!process->map_generations.count)
        vec_push(&process->map_generations, {.last_space_id = EMPTY_ADDRESS_SPACE});
    vec_push(&process->map_generations,
             {.since = tasks->latest, .last_space_id = process_space_id(process)});
    u32 space_id = process_space_id(process);
    struct space_version version = {
        .since = tasks->latest,
        .space_id = space_id,
        .space_id_before_exec = space_id,
        .exec_stage = EXEC_PERHAPS_OVER,
    };
    vec_push(&process->versions, version);
    process->exec_mappings_left = EXEC_MAPPING_LIMIT;
    process->first_version_of_exec = process->versions.count - 1;
}

void tasks_follow_exec(struct process *process, bool is_vdso)
{
    if (!process->versions.count)
        return;
    struct space_version *last = vec_last(&process->versions);
    if (!process->exec_mappings_left) { /* the new program has mapped something itself */
        last->exec_stage = EXEC_OVER;
        return;
    }
    process->exec_mappings_left = is_vdso ? 0 : process->exec_mappings_left - 1;
    for (size_t i = process->first_version_of_exec; is_vdso && i + 1 < process->versions.count; i++)
        process->versions.items[i].exec_stage = EXEC_UNDER_WAY;
}

void tasks_set_comm(struct tasks *tasks, struct record_time when, i32 pid, i32 tid,
                    const char *comm)
{
    when = tasks_advance(tasks, when);
    struct process *process = current_state(tasks, pid, tid).process;
    struct thread_state state = {
        .since = when,
        .comm = intern(&tasks->comms, comm),
        .process = process,
        .comm_set_at = when,
    };
    set_state(tasks, tid, state);
}

void tasks_fork(struct tasks *tasks, struct record_time when, struct task_fork birth)
{
    when = tasks_advance(tasks, when);
    struct thread_state parent = current_state(tasks, birth.parent_pid, birth.parent_tid);
    struct thread_state child = {
        .since = when, .comm = parent.comm, .comm_set_at = parent.comm_set_at};
    if (birth.pid != birth.tid) {
        child.process = current_state(tasks, birth.pid, birth.pid).process;
    } else {
        child.process = new_process(tasks, birth.pid);
        if (birth.inherits_maps)
            set_space(child.process, when, process_space_id(parent.process), false);
    }
    set_state(tasks, birth.tid, child);
}

void tasks_exit(struct tasks *tasks, struct record_time when, i32 pid, i32 tid)
{
    const struct thread_state *state = known_state(tasks, pid, tid);
    if (!state)
        return;
    state->process->has_exited |= pid == tid;
    state->process->last_exit = when.time;
}

/* VERSION_AT_TIME(), which also lowers `*valid_before` to the time of the next version. */
#define VALID_VERSION(vec, when, valid_before)                                      \
    ({                                                                              \
        __auto_type found_ = VERSION_AT_TIME(vec, when);                            \
        size_t next_ = found_ ? found_ - (vec)->items + 1 : 0;                      \
        if (next_ < (vec)->count)                                                   \
            *(valid_before) = MIN(*(valid_before), (vec)->items[next_].since.time); \
        found_;                                                                     \
    })

static const struct thread_state *state_at(const struct tasks *tasks, i32 pid, i32 tid,
                                           struct record_time when, u64 *valid_before)
{
    u32 found = table_find(&tasks->threads, &tid);
    if (found == NO_ID)
        return NULL;
    const struct thread_state *state =
        VALID_VERSION(&tasks->threads.items[found].states, when, valid_before);
    return state && can_be_in(state, pid, tid) ? state : NULL;
}

struct task_view tasks_view(const struct tasks *tasks, i32 pid, i32 tid, struct record_time when)
{
    u64 valid_before = UINT64_MAX;
    const struct thread_state *thread = state_at(tasks, pid, tid, when, &valid_before);
    const struct thread_state *member =
        thread ? thread : state_at(tasks, pid, pid, when, &valid_before);
    const struct space_version *version =
        member ? VALID_VERSION(&member->process->versions, when, &valid_before) : NULL;
    const struct space_version *kernel =
        VALID_VERSION(&tasks->kernel.versions, when, &valid_before);
    return (struct task_view){
        .comm = thread ? thread->comm : NO_ID,
        .user_space_id = version ? version->space_id : EMPTY_ADDRESS_SPACE,
        .kernel_space_id = kernel ? kernel->space_id : EMPTY_ADDRESS_SPACE,
        .process = member ? member->process : NULL,
        .comm_set_at = thread ? thread->comm_set_at : (struct record_time){0},
        .exec_stage = version ? version->exec_stage : EXEC_OVER,
        .space_id_before_exec = version ? version->space_id_before_exec : EMPTY_ADDRESS_SPACE,
        .valid_before = valid_before,
    };
}

u32 tasks_user_space_id_at_entry(const struct tasks *tasks, const struct task_view *view, i32 pid,
                                 u64 runtime_addr)
{
    if (!view->process && pid < 0) /* an exiting task, whose pid and tid are already -1 */
        return tasks->unknown_after_exit;
    bool knows_old_program = view->space_id_before_exec != EMPTY_ADDRESS_SPACE;
    if (view->exec_stage == EXEC_UNDER_WAY)
        return knows_old_program ? view->space_id_before_exec : tasks->unknown_before_exec;
    if (view->exec_stage == EXEC_PERHAPS_OVER && !knows_old_program &&
        !address_space_find(&tasks->spaces, view->user_space_id, runtime_addr))
        return tasks->unknown_before_exec;
    return view->user_space_id;
}

/* If the sideband records have no times, their positions in the input are used instead. */
static u64 time_or_position(const struct tasks *tasks, struct record_time when)
{
    return tasks->latest.time ? when.time : when.position;
}

static u32 view_map_generation(const struct tasks *tasks, const struct process *process,
                               struct record_time when, struct approximate_view *approximate)
{
    const struct map_generation *current = VERSION_AT_TIME(&process->map_generations, when);
    if (!current)
        return EMPTY_ADDRESS_SPACE;
    const struct map_generation *last = vec_last(&process->map_generations), *next = current + 1;
    if (next <= last)
        approximate->map_generation_ends_at =
            MIN(approximate->map_generation_ends_at, time_or_position(tasks, next->since));
    while (next <= last && !next->replaces)
        next++;
    if (next <= last && process != &tasks->kernel)
        approximate->replaced_at = time_or_position(tasks, next->since);
    return current->last_space_id;
}

/*
 * Returns the thread's state at that time. If there is none that is in the process and has a comm,
 * a later state is used.
 */
static const struct thread_state *approximate_state(const struct tasks *tasks, i32 pid, i32 tid,
                                                    struct record_time when, u64 *next_state_at)
{
    u32 found = table_find(&tasks->threads, &tid);
    if (found == NO_ID)
        return NULL;
    const struct thread *thread = &tasks->threads.items[found];
    const struct thread_state *state = VERSION_AT_TIME(&thread->states, when),
                              *last = vec_last(&thread->states);
    state = state ? state : thread->states.items;
    while (state < last && (!can_be_in(state, pid, tid) || state->comm == NO_ID))
        state++;
    if (state < last)
        *next_state_at = time_or_position(tasks, state[1].since);
    return can_be_in(state, pid, tid) ? state : NULL;
}

struct approximate_view tasks_approximate_view(const struct tasks *tasks, i32 pid, i32 tid,
                                               u64 time)
{
    struct record_time when = tasks->latest.time
                                  ? (struct record_time){.time = time, .position = UINT64_MAX}
                                  : (struct record_time){.position = time};
    struct approximate_view approximate = {
        .view = {.comm = NO_ID},
        .pid = pid,
        .comm_changes_at = UINT64_MAX,
        .map_generation_ends_at = UINT64_MAX,
        .replaced_at = UINT64_MAX,
    };
    u64 unused;
    const struct thread_state *thread =
        approximate_state(tasks, pid, tid, when, &approximate.comm_changes_at);
    const struct thread_state *member =
        thread ? thread : approximate_state(tasks, pid, pid, when, &unused);
    if (thread)
        approximate.view.comm = thread->comm;
    if (member) {
        approximate.pid = member->process->pid;
        approximate.view.user_space_id =
            view_map_generation(tasks, member->process, when, &approximate);
    }
    approximate.view.kernel_space_id =
        view_map_generation(tasks, &tasks->kernel, when, &approximate);
    return approximate;
}
