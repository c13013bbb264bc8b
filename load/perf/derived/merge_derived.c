#include "load/perf/derived/merge_derived.h"

#include "base/containers/radix_sort.h"
#include "load/perf/derived/waker_stacks.h"
#include "profile/contexts.h"

struct known_context {
    struct known_context_key {
        sample_ref labels, exit_labels; /* with the id of a set of labels in place of a sample's */
        u64 duration;
        u64 state; /* STATE_COUNT for a duration */
    } key;
    u32 context; /* NO_ID if the filter drops it */
};

struct merger {
    struct profile *profile;
    const struct derivation *derivation;
    const struct merged_aggregator *aggregators;
    const struct load_options *options;
    const u32 *events;
    u32 derived_events[DERIVED_EVENT_COUNT]; /* NO_ID for those that get no rows */
    TABLE(struct known_context) contexts;
    struct waker_stacks wakers;
};

static const struct merged_aggregator *owner_of(const struct merger *self, sample_ref sample)
{
    return &self->aggregators[sample >> 32];
}

static u32 stack_of(const struct merger *self, sample_ref sample)
{
    return owner_of(self, sample)->stacks[(u32)sample];
}

static sample_ref labels_of(const struct merger *self, sample_ref sample)
{
    return sample_ref_of(
        sample >> 32, owner_of(self, sample)->aggregator->referenced.items[(u32)sample].sample_key);
}

/* The list owns its texts. Its first label is the comm. */
static raw_label_list format_labels(const struct merger *self, sample_ref labels)
{
    return sample_keys_format(&owner_of(self, labels)->aggregator->sample_keys, (u32)labels);
}

static u32 add_context(struct merger *self, const struct known_context_key *key)
{
    raw_label_list own = format_labels(self, key->labels), exit = {0}, all = {0};
    if (key->state < STATE_COUNT) {
        vec_push(&all, {.key = STATE_KEY, .text = thread_state_names[key->state]});
    } else {
        vec_push(&all, {.key = DURATION_KEY,
                        .number = (i64)key->duration,
                        .unit = UNIT_NANOSECONDS,
                        .is_opt_in = true});
        exit = format_labels(self, key->exit_labels);
    }
    for (size_t i = 0; i < own.count + exit.count; i++) {
        struct raw_label label = i < own.count ? own.items[i] : exit.items[i - own.count];
        if (!raw_labels_have(&all, label.key))
            vec_push(&all, label);
    }
    u32 context = filter_keeps(&self->options->filter, &all)
                      ? profile_add_context(self->profile, &all, &self->options->plan)
                      : NO_ID;
    vec_deinit(&all);
    sample_keys_release_labels(&own);
    sample_keys_release_labels(&exit);
    return context;
}

static u32 context_of(struct merger *self, const struct derived_key *from)
{
    bool is_duration = from->entry != NO_ID;
    struct known_context_key key = {.labels = labels_of(self, from->labels),
                                    .exit_labels = is_duration ? labels_of(self, from->other) : 0,
                                    .duration = from->duration,
                                    .state = is_duration ? STATE_COUNT : from->state};
    size_t count = self->contexts.count;
    u32 id = table_intern(&self->contexts, &key);
    if (id == count)
        self->contexts.items[id].context = add_context(self, &key);
    return self->contexts.items[id].context;
}

static u32 stack_with_waker(struct merger *self, const struct derived_key *key)
{
    u32 stack = stack_of(self, key->stack);
    if (key->entry != NO_ID || key->other == NO_SAMPLE || !self->options->plan.frames.wakers)
        return stack;
    raw_label_list labels = format_labels(self, labels_of(self, key->other));
    stack = waker_stacks_join(&self->wakers, self->profile, stack, stack_of(self, key->other),
                              key->waker_is_interrupt ? NULL : labels.items->text);
    sample_keys_release_labels(&labels);
    return stack;
}

/* NO_ID if the row has none, or the plan does not ask for it. */
static u32 waker_of(struct merger *self, const struct derived_key *key)
{
    if (key->entry != NO_ID || key->other == NO_SAMPLE || !self->options->plan.timeline.wakers)
        return NO_ID;
    raw_label_list labels = format_labels(self, labels_of(self, key->other));
    u32 waker = profile_add_waker(self->profile, stack_of(self, key->other),
                                  key->waker_is_interrupt ? NULL : &labels);
    sample_keys_release_labels(&labels);
    return waker;
}

/* A wait counts towards two events, and so does a running time. Returns how many there are. */
static size_t split_by_event(const struct merger *self, const struct derived_key *from,
                             struct row_key key, struct weight weight, u64 elapsed,
                             struct row rows[2])
{
    bool is_running = from->state == STATE_RUNNING;
    struct row first = {key, weight},
               second = {key, {weight.samples, is_running ? elapsed : weight.period}};
    first.key.event =
        from->entry != NO_ID ? self->events[from->entry] : self->derived_events[DERIVED_WALL];
    second.key.event = from->entry != NO_ID
                           ? NO_ID
                           : self->derived_events[is_running ? DERIVED_ELAPSED : DERIVED_OFF_CPU];
    size_t count = 0;
    if (key.context != NO_ID && first.key.event != NO_ID)
        rows[count++] = first;
    if (key.context != NO_ID && second.key.event != NO_ID)
        rows[count++] = second;
    return count;
}

/* Adds the weight to one of the rows from `first` on that has this event, or else appends the row.
 */
static void add_to_last_rows(struct profile *profile, size_t first, const struct row *row)
{
    for (size_t i = first; i < profile->rows.count; i++) {
        if (profile->rows.items[i].key.event == row->key.event) {
            weight_add(&profile->rows.items[i].weight, row->weight);
            weight_add(&profile->events.items[row->key.event].kept, row->weight);
            return;
        }
    }
    profile_append_row(profile, row->key, row->weight);
}

/*
 * The first input's rows of waits and of running time are known to be new. So they are summed by
 * sorting, which spares an index of all the profile's rows, and leaves similar stacks side by side.
 */
static void add_rows(struct merger *self, const struct row_key *keys)
{
    struct profile *profile = self->profile;
    __auto_type from = &self->derivation->rows.rows;
    struct keyed_id *order = mem_alloc(from->count, sizeof *order);
    struct row rows[2];
    size_t count = 0;
    for (u32 id = 0; id < from->count; id++) {
        const struct derived_row *row = &from->items[id];
        if (profile->inputs.count == 1 && row->key.entry == NO_ID && keys[id].context != NO_ID)
            order[count++] = (struct keyed_id){(u64)keys[id].stack << 32 | keys[id].context, id};
        else
            profile_add_rows(
                profile, rows,
                split_by_event(self, &row->key, keys[id], row->weight, row->elapsed, rows));
    }
    radix_sort(order, count);
    vec_reserve(&profile->rows, 2 * count);
    for (size_t i = 0, first = 0; i < count; i++) {
        const struct derived_row *later =
            &from->items[order[MIN(i + ROW_GROUP_SIZE, count - 1)].id];
        __builtin_prefetch(&later->key.entry);
        __builtin_prefetch(&later->elapsed);
        if (!i || order[i].key != order[i - 1].key)
            first = profile->rows.count;
        const struct derived_row *row = &from->items[order[i].id];
        struct row_key key = {.stack = order[i].key >> 32, .context = (u32)order[i].key};
        size_t events = split_by_event(self, &row->key, key, row->weight, row->elapsed, rows);
        for (size_t j = 0; j < events; j++)
            add_to_last_rows(profile, first, &rows[j]);
    }
    free(order);
}

static void add_intervals(struct merger *self, const struct row_key *keys, const u32 *wakers)
{
    const struct derived_rows *from = &self->derivation->rows;
    vec_reserve(&self->profile->timeline, 2 * from->intervals.count);
    for (size_t i = 0; i < from->intervals.count; i++) {
        const struct derived_interval *interval = &from->intervals.items[i];
        u32 later = from->intervals.items[MIN(i + ROW_GROUP_SIZE, from->intervals.count - 1)].row;
        __builtin_prefetch(&from->rows.items[later].key.entry);
        __builtin_prefetch(&keys[later]);
        struct row rows[2];
        size_t count = split_by_event(
            self, &from->rows.items[interval->row].key, keys[interval->row],
            (struct weight){interval->samples, interval->length}, interval->elapsed, rows);
        for (const struct row *row = rows; row < rows + count; row++)
            vec_push(&self->profile->timeline, {.time = interval->start,
                                                .position = i,
                                                .key = row->key,
                                                .waker_plus_one = wakers[interval->row] + 1,
                                                .weight = row->weight});
    }
}

/* Rows are in order of their first interval, so the ids of new locations are the same in every run.
 */
static void add_rows_and_intervals(struct merger *self)
{
    const struct derived_rows *from = &self->derivation->rows;
    struct row_key *keys = NEW_ARRAY(struct row_key, from->rows.count);
    u32 *wakers = NEW_ARRAY(u32, from->rows.count);
    for (size_t i = 0; i < from->rows.count; i++) {
        const struct derived_row *row = &from->rows.items[i];
        bool is_wanted = row->key.entry != NO_ID || self->derived_events[DERIVED_WALL] != NO_ID;
        keys[i].context = is_wanted ? context_of(self, &row->key) : NO_ID;
        keys[i].stack = keys[i].context == NO_ID ? NO_ID : stack_with_waker(self, &row->key);
        wakers[i] = keys[i].context == NO_ID ? NO_ID : waker_of(self, &row->key);
    }
    add_rows(self, keys);
    if (self->options->plan.timeline.order)
        add_intervals(self, keys, wakers);
    free(wakers);
    free(keys);
}

static void add_calls(struct merger *self)
{
    vec_foreach (call, &self->derivation->rows.calls) {
        struct row_key key = {.stack = stack_of(self, call->key.stack),
                              .context = context_of(self, &call->key),
                              .event = self->events[call->key.entry]};
        if (key.context != NO_ID)
            vec_push(&self->profile->timeline, {.time = call->start,
                                                .position = call->exit_position,
                                                .key = key,
                                                .weight.period = call->length});
    }
}

/* If the samples count something other than running time, `wall` could not show their stacks. */
static void prefer_wall(struct merger *self)
{
    struct profile *profile = self->profile;
    u32 wall = self->derived_events[DERIVED_WALL];
    if (wall == NO_ID || self->options->weight || profile->preferred_event != NO_ID)
        return;
    const struct derivation *derivation = self->derivation;
    bool has_only_tracepoints = true;
    for (u32 i = 0; i < derivation->role_count; i++)
        has_only_tracepoints &= !profile->events.items[self->events[i]].recorded.samples ||
                                derivation->roles[i].kind ||
                                perf_header_tracepoint(derivation->header, i);
    if (derivation->facts.has_on_cpu_samples || has_only_tracepoints)
        profile->preferred_event = wall;
}

static const char *lack_of(const struct wait_facts *facts, enum derived_event event)
{
    if (!facts->source)
        return facts->lack;
    bool knows_who_ran =
        facts->source == WAITS_FROM_SWITCH_RECORDS || facts->source == WAITS_FROM_SCHED_SWITCH;
    return event == DERIVED_ELAPSED && !knows_who_ran
               ? "the recording does not show how many threads ran at once; add --switch-events to "
                 "`perf record`"
               : NULL;
}

/* Uncounted time may have been in any state. */
static bool keeps_any_state(const struct merger *self, sample_ref sample)
{
    raw_label_list labels = format_labels(self, labels_of(self, sample));
    bool keeps = false;
    for (enum thread_state state = 0; state < STATE_COUNT && !keeps; state++) {
        vec_push(&labels, {.key = STATE_KEY, .text = thread_state_names[state]});
        keeps = filter_keeps(&self->options->filter, &labels);
        labels.count--;
    }
    sample_keys_release_labels(&labels);
    return keeps;
}

static void describe_missing_switches(const struct merger *self, struct missing_switches *missing)
{
    vec_foreach (thread, &self->derivation->waits.states.incomplete) {
        if (!keeps_any_state(self, thread->labels))
            continue;
        missing->threads++;
        missing->time = add_saturating(missing->time, thread->uncounted_time);
        double percent = 100.0 * (double)thread->uncounted_time / (double)thread->lifetime;
        if (percent > missing->worst_percent) {
            missing->worst_percent = percent;
            missing->worst_tid = thread->tid;
        }
    }
}

static void add_wait_events(struct merger *self)
{
    struct profile *profile = self->profile;
    const struct derivation *derivation = self->derivation;
    const struct wait_facts *facts = &derivation->facts;
    struct input *input = vec_last(&profile->inputs);
    bool is_wanted = derivation->has_waits && options_want_waits(self->options, derivation->header);
    for (enum derived_event i = 0; i < DERIVED_EVENT_COUNT; i++) {
        self->derived_events[i] = NO_ID;
        input->waits.lacks[i] = lack_of(facts, i);
        if (input->waits.lacks[i])
            continue;
        u32 id = profile_add_event(profile, derived_event_names[i], UNIT_NANOSECONDS);
        struct event *event = &profile->events.items[id];
        event->counts_samples = event->is_derived = true;
        event->is_unloaded = !is_wanted;
        if (self->options->weight)
            event->weight_problem =
                profile_intern(profile, "off-cpu, wall and elapsed already measure time, so with "
                                        "them --weight takes only period or samples");
        if (is_wanted) {
            weight_add(&event->recorded, derivation->rows.recorded[i]);
            self->derived_events[i] = id;
        }
    }
    if (facts->source)
        profile_declare_label(profile, STATE_KEY, NULL);
    else if (!profile_has_label(profile, STATE_KEY))
        profile_declare_label(profile, STATE_KEY, facts->lack);

    const struct thread_states *states = &derivation->waits.states;
    input->waits.has_switch_records = facts->source == WAITS_FROM_SWITCH_RECORDS;
    input->waits.has_wakings = facts->has_wakings;
    input->waits.has_on_cpu_samples = facts->has_on_cpu_samples;
    if (is_wanted) {
        input->waits.off_cpu_time = derivation->rows.recorded[DERIVED_OFF_CPU].period;
        describe_missing_switches(self, &input->waits.missing);
        input->waits.time_without_stack = states->time_without_stack;
        input->waits.lost_time = thread_states_lost_time(states);
        input->waits.duration = states->now - states->start;
    }
}

static void describe_durations(struct merger *self)
{
    const struct derivation *derivation = self->derivation;
    if (!derivation->has_durations)
        return;
    profile_declare_label(self->profile, DURATION_KEY, NULL);
    for (size_t i = 0; i < derivation->role_count; i++) {
        const struct duration_totals *totals = &derivation->durations.totals[i];
        struct event *event = &self->profile->events.items[self->events[i]];
        if (derivation->roles[i].kind != THREAD_ENTRY)
            continue;
        event->has_durations = true;
        event->unpaired_entries += totals->unpaired_entries;
        event->unpaired_exits += totals->unpaired_exits;
        weight_add(&event->recorded, totals->recorded);
    }
}

void merge_derived(struct profile *profile, const struct derivation *derivation,
                   const struct merged_aggregator *aggregators, const u32 *events,
                   const struct load_options *options)
{
    struct merger self = {.profile = profile,
                          .derivation = derivation,
                          .aggregators = aggregators,
                          .options = options,
                          .events = events};
    add_wait_events(&self);
    describe_durations(&self);
    add_rows_and_intervals(&self);
    if (options->plan.timeline.paired_calls)
        add_calls(&self);
    if (options->plan.events.prefers_wall)
        prefer_wall(&self);
    table_deinit(&self.contexts);
    waker_stacks_deinit(&self.wakers);
}
