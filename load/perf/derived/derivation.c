#include "load/perf/derived/derivation.h"

#include "base/text.h"

/* Both are numbers of records. */
#define HELD_LIMIT (1 << 20)
#define BACKLOG_SIZE (1 << 16)

struct cpu_time {
    i32 cpu;
    u64 time;
};

void derivation_init(struct derivation *self, const struct load_options *options,
                     const struct perf_header *header, const struct time_window *window,
                     stackless_sample_fn *stackless_sample, void *context)
{
    *self = (struct derivation){
        .options = options,
        .header = header,
        .stackless_sample = stackless_sample,
        .context = context,
        .rows = {.window = window,
                 .keeps_intervals = options->plan.timeline.order,
                 .keeps_calls = options->plan.timeline.paired_calls},
    };
    time_order_init(&self->order, HELD_LIMIT);
}

void derivation_deinit(struct derivation *self)
{
    time_order_deinit(&self->order);
    waits_deinit(&self->waits);
    durations_deinit(&self->durations);
    derived_rows_deinit(&self->rows);
    table_deinit(&self->last_times);
    free(self->roles);
}

void derivation_reset(struct derivation *self)
{
    struct derivation old = *self;
    derivation_deinit(self);
    derivation_init(self, old.options, old.header, old.rows.window, old.stackless_sample,
                    old.context);
}

bool options_want_waits(const struct load_options *options, const struct perf_header *header)
{
    bool has_only_dummies = true; /* as after `perf record -e dummy --switch-events` */
    vec_foreach (event, &header->events.list)
        has_only_dummies &= event->type == EVENT_SOFTWARE && event->config == SOFTWARE_DUMMY;
    bool wants = options->plan.events.all || options->plan.events.derived || has_only_dummies;
    vec_foreach (name, &options->events)
        wants |= text_is_digits(*name) ? strtoull(*name, NULL, 10) >= header->events.list.count
                                       : derived_event_named(*name) != DERIVED_EVENT_COUNT;
    return wants;
}

void derivation_start(struct derivation *self)
{
    const struct perf_header *header = self->header;
    const struct load_options *options = self->options;
    if (self->has_started || !header->events.list.count)
        return;
    self->has_started = true;
    self->facts = find_wait_facts(header);
    self->has_waits = self->facts.source && options_want_waits(options, header);
    self->has_durations = options_weigh_by_duration(options);
    self->pairs_calls =
        self->has_durations || (self->rows.keeps_calls && has_paired_events(header));
    if (!self->has_waits && !self->pairs_calls)
        return;

    self->role_count = header->events.list.count;
    self->roles = NEW_ARRAY(struct event_role, self->role_count);
    vec_foreach (event, &header->events.list)
        self->may_come_late |= (event->flags & ATTR_DEFER_CHAIN) != 0;
    if (self->has_waits) {
        assign_wait_roles(self->roles, header, self->facts.source);
        waits_init(&self->waits, header, self->facts.source,
                   (struct thread_states_options){
                       .rows = &self->rows,
                       .stackless_sample = self->stackless_sample,
                       .context = self->context,
                       .has_on_cpu_samples = self->facts.has_on_cpu_samples,
                       .keeps_wakers = options->plan.frames.wakers || options->plan.timeline.wakers,
                       .keeps_cpus = options_name_label(options, CPU_KEY)});
    }
    if (self->pairs_calls) {
        assign_duration_roles(self->roles, header,
                              self->has_durations ? THREAD_ENTRY : THREAD_COUNTED_ENTRY);
        durations_init(&self->durations, self->roles, self->role_count, &self->rows,
                       options_name_label(options, DURATION_KEY));
    }
}

static void see_time(struct derivation *self, i32 cpu, u64 time)
{
    if (cpu != UNKNOWN_CPU && time < OFF_CPU_TIME)
        table_entry(&self->last_times, &cpu)->time = time;
}

static void add(struct derivation *self, struct thread_record record)
{
    record.sample = NO_SAMPLE;
    time_order_add(&self->order, &record, 1);
    self->unreleased++;
}

void derivation_see_sample(struct derivation *self, const struct perf_sample *sample)
{
    see_time(self, sample->cpu, sample->stamp.time);
}

void derivation_add_sideband(struct derivation *self, const struct perf_sideband *sideband)
{
    struct thread_record record = {.stamp = sideband->stamp, .cpu = UNKNOWN_CPU};
    bool is_synthesized = !sideband->stamp.time;
    if (sideband->kind == SIDEBAND_CORRUPTION) {
        record.kind = THREAD_RECORDS_LOST;
        record.value = sideband->corruption.end.time;
    } else if (sideband->kind == SIDEBAND_COMM && (is_synthesized || sideband->comm.by_exec)) {
        record.kind = is_synthesized ? THREAD_LISTED : THREAD_EXEC;
        record.pid = sideband->comm.pid;
        record.tid = sideband->comm.tid;
    } else if (sideband->kind == SIDEBAND_FORK && !is_synthesized) {
        record.kind = THREAD_FORKED;
        record.pid = sideband->fork.pid;
        record.tid = sideband->fork.tid;
    } else if (sideband->kind == SIDEBAND_EXIT) {
        record.kind = THREAD_EXITED;
        record.pid = sideband->exit.pid;
        record.tid = sideband->exit.tid;
        record.cpu = sideband->exit.cpu;
    }
    if (record.kind && (self->has_waits || record.kind == THREAD_RECORDS_LOST))
        add(self, record);
}

void derivation_add_switch(struct derivation *self, const struct perf_switch *record)
{
    see_time(self, record->cpu, record->stamp.time);
    if (self->has_waits)
        add(self,
            (struct thread_record){.stamp = record->stamp,
                                   .pid = record->pid,
                                   .tid = record->tid,
                                   .cpu = record->cpu,
                                   .kind = record->is_out ? THREAD_SWITCH_OUT : THREAD_SWITCH_IN,
                                   .is_preempted = record->is_preempted});
}

/* The kernel writes LOST once there is room again. The loss began after that buffer's last record.
 */
void derivation_add_lost(struct derivation *self, const struct perf_lost *record)
{
    u32 known = table_find(&self->last_times, &record->cpu);
    u64 start = MAX(self->watermark, known == NO_ID ? 0 : self->last_times.items[known].time);
    add(self,
        (struct thread_record){.stamp = {MIN(start, record->stamp.time), record->stamp.position},
                               .value = record->stamp.time,
                               .kind = THREAD_RECORDS_LOST});
}

bool derivation_has_backlog(const struct derivation *self)
{
    return self->unreleased >= BACKLOG_SIZE;
}

static void deliver(void *context, const struct thread_record *record)
{
    struct derivation *self = context;
    if (self->has_waits && !is_entry_or_return(record->kind))
        waits_add(&self->waits, record);
    if (self->pairs_calls)
        durations_add(&self->durations, record);
}

void derivation_release(struct derivation *self, u64 time)
{
    self->unreleased = 0;
    if (self->roles && !self->may_come_late)
        time_order_release(&self->order, time, deliver, self);
}

struct error *derivation_finish(struct derivation *self)
{
    derivation_start(self);
    struct error *error = time_order_finish(&self->order, deliver, self);
    thread_states_finish(&self->waits.states);
    durations_finish(&self->durations);
    derived_rows_finish(&self->rows);
    return error;
}
