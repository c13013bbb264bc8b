#include "load/perf/derived/thread_states.h"

/* A thread can be woken while it is on its way to sleep, this long before its switch at most. */
#define EARLY_WAKING_LIMIT 100000

/* An NMI can sample a thread this long after the record of its switch out, at most. */
#define LATE_SAMPLE_LIMIT 100000

/* A thread that runs this often without being sampled stops waiting for its first stack. */
#define UNSAMPLED_RUN_LIMIT 1024

enum activity {
    ACTIVITY_UNKNOWN, /* the next record shows what it has been doing */
    ACTIVITY_RUNNING,
    ACTIVITY_WAITING,
    ACTIVITY_DISPLACED, /* it has left its CPU, but no record shows when */
    ACTIVITY_EXITED,
};

struct waking {
    u64 time; /* 0 if there was none */
    sample_ref waker;
    bool is_interrupt;
};

struct unsampled_run {
    struct derived_interval interval;
    i32 cpu;
};

struct thread_status {
    i32 tid, pid, cpu;
    enum activity activity;
    u64 born, since;
    double elapsed_since;
    u32 sources;        /* a bit for each that has told of the last switch */
    u32 lost_ranges;    /* how many of them have been applied to it */
    u32 incomplete;     /* an index in the list of that name, or NO_ID */
    bool counts_to_end; /* false if it may not have been recorded, or may have exited unseen */

    enum thread_state state; /* of its wait, until it is woken */
    sample_ref wait_sample;
    struct waking waking;

    sample_ref run_sample; /* its latest */
    i32 run_sample_cpu;
    u32 uncounted_samples;
    VEC(struct unsampled_run) unsampled; /* before its first sample */
};

struct lost_range {
    u64 start, end;
    double elapsed_at_start, elapsed_at_end;
};

void thread_states_init(struct thread_states *self, struct thread_states_options options)
{
    *self = (struct thread_states){.options = options};
}

void thread_states_deinit(struct thread_states *self)
{
    vec_foreach (thread, &self->threads)
        vec_deinit(&thread->unsampled);
    table_deinit(&self->threads);
    vec_deinit(&self->lost);
    vec_deinit(&self->incomplete);
}

bool thread_states_advance(struct thread_states *self, u64 time)
{
    if (!self->start)
        self->start = self->now = time;
    if (time > self->now) {
        self->elapsed += (double)(time - self->now) / MAX(self->running, 1);
        self->now = time;
    }
    return !self->lost.count || self->now >= vec_last(&self->lost)->end;
}

void thread_states_lose_records(struct thread_states *self, u64 end)
{
    if (!self->lost.count || self->now >= vec_last(&self->lost)->end)
        vec_push(&self->lost, {.start = self->now, .elapsed_at_start = self->elapsed});
    struct lost_range *range = vec_last(&self->lost);
    range->end = MAX(range->end, MAX(end, self->now));
    range->elapsed_at_end = range->elapsed_at_start + (double)(range->end - range->start);
    self->running = 0;
}

u64 thread_states_lost_time(const struct thread_states *self)
{
    u64 time = 0;
    vec_foreach (range, &self->lost)
        time += MIN(range->end, self->now) - range->start;
    return time;
}

static sample_ref stackless(struct thread_states *self, const struct thread_status *thread, i32 cpu,
                            u64 time)
{
    return self->options.stackless_sample(self->options.context, thread->pid, thread->tid, cpu,
                                          time);
}

static void add_run(struct thread_states *self, struct thread_status *thread,
                    struct unsampled_run run)
{
    bool has_stack = thread->run_sample != NO_SAMPLE;
    bool has_moved = self->options.keeps_cpus && run.cpu != thread->run_sample_cpu;
    sample_ref labels =
        has_stack && !has_moved
            ? thread->run_sample
            : stackless(self, thread, run.cpu, run.interval.start + run.interval.length);
    run.interval.samples = has_stack ? thread->uncounted_samples : 1;
    thread->uncounted_samples = 0;
    struct derived_key key = {.stack = has_stack ? thread->run_sample : labels,
                              .labels = labels,
                              .other = NO_SAMPLE,
                              .entry = NO_ID,
                              .state = STATE_RUNNING};
    derived_rows_add_state(self->options.rows, &key, run.interval);
}

static void add_unsampled_runs(struct thread_states *self, struct thread_status *thread)
{
    vec_foreach (run, &thread->unsampled)
        add_run(self, thread, *run);
    vec_deinit(&thread->unsampled);
}

static void end_run(struct thread_states *self, struct thread_status *thread, u64 time,
                    double elapsed)
{
    u64 start = MAX(thread->since, self->start);
    if (time <= start)
        return;
    /* Rounding the clock, and not each difference, keeps the errors from adding up. */
    u64 share = (u64)MAX(elapsed, thread->elapsed_since) - (u64)thread->elapsed_since;
    struct unsampled_run run = {{.start = start, .length = time - start, .elapsed = share},
                                thread->cpu};
    if (thread->run_sample != NO_SAMPLE || !self->options.has_on_cpu_samples) {
        add_run(self, thread, run);
        return;
    }
    vec_push(&thread->unsampled, run);
    if (thread->unsampled.count == UNSAMPLED_RUN_LIMIT)
        add_unsampled_runs(self, thread);
}

static void end_wait(struct thread_states *self, struct thread_status *thread, u64 time)
{
    u64 start = MAX(thread->since, self->start);
    if (time <= start)
        return;
    bool has_waker = thread->waking.time && self->options.keeps_wakers;
    struct derived_key key = {.stack = thread->wait_sample,
                              .other = has_waker ? thread->waking.waker : NO_SAMPLE,
                              .entry = NO_ID,
                              .state = thread->state,
                              .waker_is_interrupt = has_waker && thread->waking.is_interrupt};
    if (key.stack == NO_SAMPLE) {
        key.stack = stackless(self, thread, thread->cpu, start);
        self->time_without_stack += thread->sources ? time - start : 0;
    }
    key.labels = key.stack;

    u64 woken = thread->waking.time && thread->state != STATE_RUNNABLE
                    ? MIN(MAX(thread->waking.time, start), time)
                    : time;
    if (woken > start)
        derived_rows_add_state(self->options.rows, &key,
                               (struct derived_interval){start, woken - start, .samples = 1});
    key.state = STATE_RUNNABLE;
    if (time > woken)
        derived_rows_add_state(self->options.rows, &key,
                               (struct derived_interval){woken, time - woken, .samples = 1});
}

static u64 time_in_window(const struct thread_states *self, u64 start, u64 end)
{
    const struct time_window *window = self->options.rows->window;
    start = MAX(start, MAX(self->start, window->start));
    end = MIN(end, window->end);
    return end > start ? end - start : 0;
}

/* Ends an interval in which a switch is missing. */
static void leave_uncounted(struct thread_states *self, struct thread_status *thread, u64 time)
{
    u64 length = time_in_window(self, thread->since, time);
    if (!length)
        return;
    if (thread->incomplete == NO_ID) {
        thread->incomplete = self->incomplete.count;
        vec_push(&self->incomplete,
                 {.tid = thread->tid, .labels = stackless(self, thread, thread->cpu, time)});
    }
    self->incomplete.items[thread->incomplete].uncounted_time += length;
}

static void end_life(struct thread_states *self, struct thread_status *thread)
{
    add_unsampled_runs(self, thread);
    if (thread->incomplete != NO_ID)
        self->incomplete.items[thread->incomplete].lifetime =
            time_in_window(self, thread->born, self->now);
}

static void begin(struct thread_states *self, struct thread_status *thread, enum activity activity)
{
    self->running += (activity == ACTIVITY_RUNNING) - (thread->activity == ACTIVITY_RUNNING);
    thread->activity = activity;
    thread->since = self->now;
    thread->elapsed_since = self->elapsed;
    thread->sources = 0;
    thread->state = STATE_SLEEPING;
    thread->wait_sample = NO_SAMPLE;
    thread->waking.time = 0;
}

/* A loss is applied to a thread only when that is next looked at, since threads can be many. */
static void apply_losses(struct thread_states *self, struct thread_status *thread)
{
    if (thread->lost_ranges == self->lost.count)
        return;
    const struct lost_range *first = &self->lost.items[thread->lost_ranges],
                            *last = vec_last(&self->lost);
    thread->lost_ranges = self->lost.count - (self->now < last->end); /* that one may yet grow */
    if (thread->activity == ACTIVITY_EXITED)
        return;
    if (thread->activity == ACTIVITY_RUNNING)
        end_run(self, thread, first->start, first->elapsed_at_start);
    else if (thread->activity == ACTIVITY_DISPLACED)
        leave_uncounted(self, thread, first->start);
    else if (thread->counts_to_end)
        end_wait(self, thread, first->start);
    thread->activity = ACTIVITY_UNKNOWN; /* the count of running threads is reset already */
    begin(self, thread, ACTIVITY_UNKNOWN);
    thread->since = last->end;
    thread->elapsed_since = last->elapsed_at_end;
    thread->counts_to_end = false;
}

struct thread_status *thread_states_find(struct thread_states *self, i32 tid)
{
    u32 index = table_find(&self->threads, &tid);
    if (index == NO_ID || self->threads.items[index].activity == ACTIVITY_EXITED)
        return NULL;
    apply_losses(self, &self->threads.items[index]);
    return &self->threads.items[index];
}

static struct thread_status *start_life(struct thread_states *self, i32 pid, i32 tid)
{
    struct thread_status *thread = thread_states_find(self, tid);
    if (thread) { /* the EXIT record of the last thread with this id is missing */
        /* perf also lists a thread that was forked while it read /proc. */
        if (thread->counts_to_end && thread->activity != ACTIVITY_UNKNOWN)
            leave_uncounted(self, thread, self->now);
        end_life(self, thread);
        begin(self, thread, ACTIVITY_UNKNOWN);
    }
    thread = table_entry(&self->threads, &tid);
    bool is_in_loss = self->lost.count && self->now < vec_last(&self->lost)->end;
    *thread = (struct thread_status){.tid = tid,
                                     .pid = pid,
                                     .cpu = UNKNOWN_CPU,
                                     .born = self->now,
                                     .incomplete = NO_ID,
                                     .lost_ranges = self->lost.count - is_in_loss,
                                     .run_sample = NO_SAMPLE};
    begin(self, thread, ACTIVITY_UNKNOWN);
    return thread;
}

struct thread_status *thread_states_add(struct thread_states *self, i32 pid, i32 tid)
{
    struct thread_status *thread = thread_states_find(self, tid);
    return thread || table_find(&self->threads, &tid) != NO_ID ? thread
                                                               : start_life(self, pid, tid);
}

void thread_states_list(struct thread_states *self, i32 pid, i32 tid)
{
    if (table_find(&self->threads, &tid) == NO_ID)
        start_life(self, pid, tid)->counts_to_end = true;
}

void thread_states_fork(struct thread_states *self, i32 pid, i32 tid)
{
    struct thread_status *thread = start_life(self, pid, tid);
    begin(self, thread, ACTIVITY_WAITING);
    thread->state = STATE_RUNNABLE;
}

static void note_running(struct thread_states *self, struct thread_status *thread, i32 cpu)
{
    if (thread->activity == ACTIVITY_DISPLACED) {
        leave_uncounted(self, thread, self->now);
        begin(self, thread, ACTIVITY_RUNNING);
    } else if (thread->activity == ACTIVITY_UNKNOWN) {
        thread->activity = ACTIVITY_RUNNING;
        thread->counts_to_end = true;
        self->running++;
    }
    if (thread->activity == ACTIVITY_RUNNING && cpu != UNKNOWN_CPU)
        thread->cpu = cpu;
}

/* Ends the interval of a running thread, and starts the next. */
static void split_run(struct thread_states *self, struct thread_status *thread)
{
    if (thread->activity == ACTIVITY_RUNNING) {
        end_run(self, thread, self->now, self->elapsed);
        thread->since = self->now;
        thread->elapsed_since = self->elapsed;
    }
}

bool thread_is_running(const struct thread_status *thread)
{
    return thread->activity == ACTIVITY_RUNNING;
}

void thread_states_exec(struct thread_states *self, i32 pid, i32 tid, bool sees_switches_in)
{
    struct thread_status *thread = thread_states_add(self, pid, tid);
    if (!thread) { /* another thread has taken over the main thread's id, without an EXIT record */
        for (size_t i = 0; i < self->threads.count; i++) {
            struct thread_status *other = &self->threads.items[i];
            if (other->pid == pid && thread_states_find(self, other->tid))
                thread_exit(self, other);
        }
        thread = start_life(self, pid, tid);
    }
    if (!thread_states_advance(self, self->now))
        return;
    if (sees_switches_in)
        note_running(self, thread, UNKNOWN_CPU);
    split_run(self, thread);
    add_unsampled_runs(self, thread);
    thread->run_sample = NO_SAMPLE; /* which is a stack of the old program */
}

void thread_switch_out(struct thread_states *self, struct thread_status *thread,
                       struct switch_out how)
{
    bool is_same_switch = thread->activity == ACTIVITY_WAITING && thread->sources &&
                          !(thread->sources & BIT(how.source));
    if (!is_same_switch) {
        struct waking waking = thread->waking;
        if (thread->activity == ACTIVITY_WAITING) {
            leave_uncounted(self, thread, self->now);
        } else {
            note_running(self, thread, how.cpu);
            end_run(self, thread, self->now, self->elapsed);
        }
        bool was_woken_early = thread->activity == ACTIVITY_RUNNING && waking.time &&
                               self->now - waking.time < EARLY_WAKING_LIMIT;
        begin(self, thread, ACTIVITY_WAITING);
        thread->waking.time = was_woken_early ? waking.time : 0;
        thread->counts_to_end = true;
        thread->cpu = how.cpu;
    }
    /* sched_switch tells more states apart than a SWITCH record does. */
    if (how.state != STATE_RUNNING && !(thread->sources & BIT(THREAD_SCHED_SWITCH)))
        thread->state = how.state;
    if (thread->state == STATE_RUNNABLE)
        thread->waking.time = 0;
    if (thread->wait_sample == NO_SAMPLE)
        thread->wait_sample = how.sample;
    thread->sources |= BIT(how.source);
}

void thread_switch_in(struct thread_states *self, struct thread_status *thread,
                      enum thread_record_kind source, i32 cpu, u64 time)
{
    /* Only an NMI's sample can come before a SWITCH record, and none comes before sched_switch. */
    bool is_same_switch = thread->activity == ACTIVITY_RUNNING &&
                          !(thread->sources & BIT(source)) &&
                          (thread->sources || source != THREAD_SCHED_SWITCH);
    if (!is_same_switch) {
        u64 start = MAX(time, thread->since);
        if (thread->activity == ACTIVITY_RUNNING || thread->activity == ACTIVITY_DISPLACED)
            leave_uncounted(self, thread, start);
        else
            end_wait(self, thread, time);
        begin(self, thread, ACTIVITY_RUNNING);
        thread->since = start;
        thread->counts_to_end = true;
    }
    thread->cpu = cpu;
    thread->sources |= BIT(source);
}

void thread_wake(struct thread_states *self, struct thread_status *thread, sample_ref waker,
                 bool is_interrupt)
{
    /* A waking that came before the switch was not the one that ended the wait, if another follows.
     */
    bool is_first = !thread->waking.time || thread->waking.time < thread->since;
    if (is_first || thread->activity == ACTIVITY_RUNNING)
        thread->waking = (struct waking){self->now, waker, is_interrupt};
}

void thread_sample(struct thread_states *self, struct thread_status *thread, sample_ref sample,
                   i32 cpu)
{
    /* A sample can fall between two records of one switch, so it does not end a wait. */
    note_running(self, thread, cpu);
    split_run(self, thread);
    thread->run_sample = sample;
    thread->run_sample_cpu = cpu == UNKNOWN_CPU ? thread->cpu : cpu;
    thread->uncounted_samples++;
    if (thread->unsampled.count)
        add_unsampled_runs(self, thread);
}

void thread_miss_switch_in(struct thread_states *self, struct thread_status *thread, i32 cpu)
{
    bool has_just_left = thread->activity == ACTIVITY_WAITING && thread->sources &&
                         thread->cpu == cpu && self->now - thread->since < LATE_SAMPLE_LIMIT;
    if (thread->activity == ACTIVITY_RUNNING || has_just_left)
        return;
    leave_uncounted(self, thread, self->now);
    begin(self, thread, ACTIVITY_RUNNING);
    thread->counts_to_end = true;
}

void thread_miss_switch_out(struct thread_states *self, struct thread_status *thread, i32 cpu)
{
    if (thread->activity == ACTIVITY_RUNNING && thread->cpu == cpu) {
        thread->activity = ACTIVITY_DISPLACED;
        self->running--;
    }
}

void thread_exit(struct thread_states *self, struct thread_status *thread)
{
    if (thread->counts_to_end) /* a listed thread that exits without a switch has run all along */
        note_running(self, thread, UNKNOWN_CPU);
    if (thread->activity == ACTIVITY_RUNNING)
        end_run(self, thread, self->now, self->elapsed);
    else if (thread->activity != ACTIVITY_UNKNOWN)
        leave_uncounted(self, thread, self->now);
    end_life(self, thread);
    begin(self, thread, ACTIVITY_EXITED);
}

void thread_states_finish(struct thread_states *self)
{
    vec_foreach (thread, &self->threads) {
        apply_losses(self, thread);
        if (thread->activity == ACTIVITY_EXITED)
            continue;
        if (thread->activity == ACTIVITY_RUNNING)
            end_run(self, thread, self->now, self->elapsed);
        else if (thread->activity == ACTIVITY_DISPLACED)
            leave_uncounted(self, thread, self->now);
        else if (thread->counts_to_end)
            end_wait(self, thread, self->now);
        end_life(self, thread);
    }
}
