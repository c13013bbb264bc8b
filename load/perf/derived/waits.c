#include "load/perf/derived/waits.h"

/* Bits of sched_switch's `prev_state`. Those above the low byte say that it was preempted. */
#define TASK_STATE_MASK 0xff
#define TASK_UNINTERRUPTIBLE 0x02
#define TASK_DEAD_OR_ZOMBIE 0x30
#define TASK_IDLE_BEFORE_4_14 0x402

struct tid_alias {
    i32 global_tid, tid;
};

struct cpu_switch {
    i32 cpu;
    i32 tid;             /* the thread that left it; only for WAITS_FROM_CONTEXT_SWITCHES */
    i32 next_global_tid; /* the thread that got it; only for the other sources */
    u64 time;            /* 0 if no switch has been seen */
};

void waits_init(struct waits *self, const struct perf_header *header, enum wait_source source,
                struct thread_states_options options)
{
    *self = (struct waits){.source = source};
    thread_states_init(&self->states, options);
    vec_foreach (event, &header->events.list)
        self->records_children |= (event->flags & ATTR_INHERIT) != 0;
    vec_foreach (id, &header->events.ids) {
        if (id->is_indexed && id->tid >= 0)
            table_intern(&self->recorded_threads, &id->tid);
    }
}

void waits_deinit(struct waits *self)
{
    thread_states_deinit(&self->states);
    table_deinit(&self->recorded_threads);
    table_deinit(&self->aliases);
    table_deinit(&self->last_switches);
    vec_deinit(&self->held);
}

/* Each sample of a tracepoint has both ids of its own thread. A tid of -1 means that it is dead. */
static void learn_alias(struct waits *self, const struct thread_record *record)
{
    self->has_other_ids |= record->tid >= 0 && record->tid != record->global_tid;
    if (self->has_other_ids && record->tid > 0)
        table_entry(&self->aliases, &record->global_tid)->tid = record->tid;
}

/*
 * The thread that a tracepoint's field names. It is NULL unless other records know the thread too,
 * since a switch or a waking can involve one that was not recorded.
 */
static struct thread_status *find_named(struct waits *self, i32 global_tid)
{
    if (!self->has_other_ids)
        return thread_states_find(&self->states, global_tid);
    u32 alias = table_find(&self->aliases, &global_tid);
    return alias == NO_ID ? NULL
                          : thread_states_find(&self->states, self->aliases.items[alias].tid);
}

/* NULL for the idle task, and for a thread that is dead or in another PID namespace. */
static struct thread_status *own_thread(struct waits *self, const struct thread_record *record)
{
    return record->tid > 0 ? thread_states_add(&self->states, record->pid, record->tid) : NULL;
}

static enum thread_state state_after_switch(u64 prev_state)
{
    if (!(prev_state & TASK_STATE_MASK))
        return STATE_RUNNABLE;
    return (prev_state & TASK_UNINTERRUPTIBLE) && prev_state != TASK_IDLE_BEFORE_4_14
               ? STATE_UNINTERRUPTIBLE
               : STATE_SLEEPING;
}

static void switch_out(struct waits *self, const struct thread_record *record,
                       enum thread_state state)
{
    struct thread_status *thread = own_thread(self, record);
    if (thread)
        thread_switch_out(&self->states, thread,
                          (struct switch_out){.source = record->kind,
                                              .sample = record->sample,
                                              .state = state,
                                              .cpu = record->cpu});
}

/*
 * The kernel can omit a sched_switch without a LOST record, and in a container the thread that gets
 * a CPU may be unknown. Either shows when a record's thread is not known to be on its CPU.
 */
static void check_switch_in(struct waits *self, const struct thread_record *record)
{
    if (self->source != WAITS_FROM_SCHED_SWITCH || record->cpu == UNKNOWN_CPU)
        return;
    struct thread_status *thread = own_thread(self, record);
    if (thread && table_entry(&self->last_switches, &record->cpu)->time)
        thread_miss_switch_in(&self->states, thread, record->cpu);
}

/* The thread that leaves a CPU must be the one that got it at the previous sched_switch. */
static void check_switch_out(struct waits *self, const struct thread_record *record)
{
    if (record->cpu == UNKNOWN_CPU)
        return;
    struct cpu_switch *last = table_entry(&self->last_switches, &record->cpu);
    struct thread_status *thread;
    if (last->next_global_tid && last->next_global_tid != record->global_tid &&
        (thread = find_named(self, last->next_global_tid)))
        thread_miss_switch_out(&self->states, thread, record->cpu);
    last->next_global_tid = record->other;
    last->time = self->states.now;
}

static void add_sched_switch(struct waits *self, const struct thread_record *record)
{
    learn_alias(self, record);
    check_switch_in(self, record);
    if (self->source != WAITS_FROM_CONTEXT_SWITCHES)
        check_switch_out(self, record);
    struct thread_status *thread;
    if (!(record->value & TASK_DEAD_OR_ZOMBIE))
        switch_out(self, record, state_after_switch(record->value));
    else if ((thread = find_named(self, record->global_tid)))
        thread_exit(&self->states, thread);
    if (record->other && (thread = find_named(self, record->other)))
        thread_switch_in(&self->states, thread, THREAD_SCHED_SWITCH, record->cpu, self->states.now);
}

/* An exit counts, because a thread's last run may have had no sample. */
static bool shows_thread_on_cpu(const struct thread_record *record)
{
    return record->kind == THREAD_ON_CPU || record->kind == THREAD_CONTEXT_SWITCH ||
           (record->kind == THREAD_EXITED && record->cpu != UNKNOWN_CPU);
}

/* The thread that is seen on a CPU is the one that got it at the CPU's previous switch. */
static void infer_switch_in(struct waits *self, const struct thread_record *record)
{
    struct cpu_switch *last = table_entry(&self->last_switches, &record->cpu);
    struct thread_status *thread = own_thread(self, record);
    if (thread && !thread_is_running(thread) && last->tid != record->tid)
        thread_switch_in(&self->states, thread, THREAD_CONTEXT_SWITCH, record->cpu, last->time);
    if (record->kind == THREAD_CONTEXT_SWITCH)
        *last =
            (struct cpu_switch){.cpu = record->cpu, .tid = record->tid, .time = self->states.now};
}

static void add_total(struct waits *self, const struct thread_record *record)
{
    struct derived_key key = {.stack = record->sample,
                              .labels = record->sample,
                              .other = NO_SAMPLE,
                              .entry = NO_ID,
                              .state =
                                  record->kind == THREAD_ON_CPU ? STATE_RUNNING : STATE_SLEEPING};
    if (record->tid > 0 && record->sample != NO_SAMPLE)
        derived_rows_add_whole(
            self->states.options.rows, &key,
            (struct derived_interval){record->stamp.time, record->value, .samples = 1});
}

/*
 * perf also lists threads that it does not record, such as the `sleep` of `-p PID -- sleep 1`, and
 * the children of a thread whose events are not inherited. Only some of their switches are seen.
 */
static bool is_recorded(const struct waits *self, const struct thread_record *record)
{
    if (!self->recorded_threads.count)
        return true;
    if (record->kind == THREAD_FORKED)
        return self->records_children;
    return record->kind != THREAD_LISTED ||
           table_find(&self->recorded_threads, &record->tid) != NO_ID;
}

static void lose_records(struct waits *self, u64 end)
{
    thread_states_lose_records(&self->states, end);
    if (self->source != WAITS_FROM_CONTEXT_SWITCHES) /* any thread may be on any CPU afterwards */
        table_deinit(&self->last_switches);
}

/* In a container, sched_switch does not show when a thread first got a CPU. */
static void add_exec(struct waits *self, const struct thread_record *record)
{
    struct thread_states *states = &self->states;
    struct thread_status *thread = thread_states_find(states, record->tid);
    if (thread && self->source == WAITS_FROM_SCHED_SWITCH && self->has_other_ids &&
        thread_states_advance(states, states->now))
        thread_miss_switch_in(states, thread, UNKNOWN_CPU);
    thread_states_exec(states, record->pid, record->tid,
                       self->source != WAITS_FROM_CONTEXT_SWITCHES);
}

static void add_exit(struct waits *self, const struct thread_record *record)
{
    struct thread_status *thread = thread_states_find(&self->states, record->tid);
    if (thread) {
        check_switch_in(self, record);
        thread_exit(&self->states, thread);
    }
}

/* These count even among lost records, since they say which threads there are. */
static void add_life_event(struct waits *self, const struct thread_record *record)
{
    struct thread_states *states = &self->states;
    if (record->kind == THREAD_RECORDS_LOST)
        lose_records(self, record->value);
    else if (record->tid <= 0 || !is_recorded(self, record))
        return;
    else if (record->kind == THREAD_EXITED)
        add_exit(self, record);
    else if (record->kind == THREAD_LISTED || record->stamp.time < states->start)
        thread_states_list(states, record->pid, record->tid);
    else if (record->kind == THREAD_FORKED)
        thread_states_fork(states, record->pid, record->tid);
    else
        add_exec(self, record);
}

static void add_record(struct waits *self, const struct thread_record *record)
{
    struct thread_states *states = &self->states;
    struct thread_status *thread;
    bool is_complete = thread_states_advance(states, record->stamp.time);
    if (self->source == WAITS_FROM_CONTEXT_SWITCHES && is_complete &&
        record->stamp.time >= states->start && shows_thread_on_cpu(record))
        infer_switch_in(self, record);
    if (record->kind >= THREAD_LISTED) {
        add_life_event(self, record);
        return;
    }
    switch (is_complete ? record->kind : THREAD_NO_RECORD) {
    case THREAD_ON_CPU:
        check_switch_in(self, record);
        if ((thread = own_thread(self, record)))
            thread_sample(states, thread, record->sample, record->cpu);
        break;
    case THREAD_SCHED_SWITCH:
        add_sched_switch(self, record);
        break;
    case THREAD_CONTEXT_SWITCH:
        switch_out(self, record, STATE_RUNNING);
        break;
    case THREAD_WAKING:
        learn_alias(self, record);
        if ((thread = find_named(self, record->other)))
            thread_wake(states, thread, record->sample, record->is_in_interrupt);
        break;
    case THREAD_SWITCH_OUT:
        switch_out(self, record, record->is_preempted ? STATE_RUNNABLE : STATE_SLEEPING);
        break;
    case THREAD_SWITCH_IN:
        if ((thread = own_thread(self, record)))
            thread_switch_in(states, thread, THREAD_SWITCH_IN, record->cpu, states->now);
        break;
    default:
        break;
    }
}

void waits_add(struct waits *self, const struct thread_record *record)
{
    if (self->source == WAITS_FROM_TOTALS) {
        if (record->kind == THREAD_ON_CPU || record->kind == THREAD_OFF_CPU_TOTAL)
            add_total(self, record);
    } else if (self->source == WAITS_FROM_SWITCH_RECORDS) {
        add_record(self, record);
    } else if (record->kind >= THREAD_LISTED) {
        vec_push(&self->held, *record);
    } else {
        if (!self->states.start)
            thread_states_advance(&self->states, record->stamp.time);
        vec_foreach (held, &self->held)
            add_record(self, held);
        self->held.count = 0;
        add_record(self, record);
    }
}
