#include "parser/perfdata/leader_sampling.h"

#include "parser/perfdata/sample.h"

struct counter_group {
    struct counter_key key;
    struct group_read last; /* the previous read in the file; empty before the first */
    u64 discontinuities;    /* how many had been noted at that read */

    /* In a backward buffer, a sample's period is known only once the next record has been read. */
    struct perf_sample *waiting;
    struct group_read before_run, top_of_run;
};

void leader_sampling_init(struct leader_sampling *self, const struct perf_events *events,
                          const struct multiplexing *multiplexing, sample_fn *emit, void *context)
{
    *self = (struct leader_sampling){
        .events = events, .multiplexing = multiplexing, .emit = emit, .context = context};
}

void leader_sampling_deinit(struct leader_sampling *self)
{
    vec_foreach (group, &self->groups) {
        free(group->waiting);
        group_read_deinit(&group->last);
        group_read_deinit(&group->before_run);
        group_read_deinit(&group->top_of_run);
    }
    table_deinit(&self->groups);
    group_read_deinit(&self->read);
}

static u64 total_at(const struct group_read *read, size_t position)
{
    return read && position < read->values.count ? read->values.items[position].total : 0;
}

static u64 growth(const struct group_read *now, const struct group_read *before, size_t position)
{
    u64 total = total_at(now, position);
    return total - MIN(total, total_at(before, position));
}

/* The period at which the leader fired, or 0 if the recording does not say. */
static u64 own_period(const struct perf_event *event, const struct perf_sample *leader)
{
    if ((event->sample_type & SAMPLE_PERIOD) || !(event->flags & ATTR_FREQUENCY))
        return leader->period;
    return perf_event_is_clock(event) ? perf_event_clock_period(event) : 0;
}

/* Whether all that the group has counted since `before` belongs to this one sample. */
static bool is_growth_of_one_sample(const struct leader_sampling *self,
                                    const struct perf_sample *leader, const struct group_read *now,
                                    const struct group_read *before)
{
    const struct perf_event *event = &self->events->list.items[leader->event];
    u64 grown = growth(now, before, 0);
    for (size_t i = 1; i < now->values.count; i++) {
        const struct perf_event_id *id = perf_events_find(self->events, now->values.items[i].id);
        if (id && id->event == leader->event)
            grown = growth(now, before, i);
    }
    /* At twice the period, the leader would have fired once before. */
    if (grown / 2 < own_period(event, leader))
        return true;

    /* Larger growth is believed only if the file goes back to when the counters were enabled. */
    if (!self->launch_time || self->discontinuities || leader->stamp.time < self->launch_time ||
        (event->flags & ATTR_WRITE_BACKWARD))
        return false;
    return !perf_event_is_clock(event) || grown / 2 <= leader->stamp.time - self->launch_time;
}

static void emit_scaled(struct leader_sampling *self, struct perf_sample sample, double scale)
{
    if (scale > 1) {
        sample.period = scale_period(sample.period, scale);
        self->has_scaled = true;
    }
    if (sample.period)
        self->emit(self->context, &sample);
}

static void emit_group(struct leader_sampling *self, const struct perf_sample *leader,
                       const struct group_read *now, const struct group_read *before,
                       bool follows_discontinuity)
{
    double scale = multiplexing_scale(self->multiplexing, self->events, leader, now, before);
    struct perf_sample sample = *leader;
    if (!now->values.items->id) { /* without ids, the totals cannot be matched to events */
        emit_scaled(self, sample, scale);
    } else if (follows_discontinuity && !is_growth_of_one_sample(self, leader, now, before)) {
        sample.period = own_period(&self->events->list.items[leader->event], leader);
        emit_scaled(self, sample, scale);
    } else {
        for (size_t i = 0; i < now->values.count; i++) {
            const struct perf_event_id *id =
                perf_events_find(self->events, now->values.items[i].id);
            sample.event = id ? id->event : 0;
            sample.period = id ? growth(now, before, i) : 0;
            emit_scaled(self, sample, scale);
        }
    }
}

/* `next` is the read that follows the waiting sample in its run, or NULL if the run ends there. */
static void release(struct leader_sampling *self, struct counter_group *group,
                    const struct group_read *next)
{
    if (!group->waiting)
        return;
    bool has_next = next && total_at(next, 0) >= total_at(&group->before_run, 0);
    emit_group(self, group->waiting, &group->last, has_next ? next : &group->before_run,
               !has_next || group->discontinuities != self->discontinuities);
    free(group->waiting);
    group->waiting = NULL;
}

static void add_backwards(struct leader_sampling *self, struct counter_group *group,
                          const struct perf_sample *leader)
{
    const struct group_read *read = &self->read;
    bool starts_run = total_at(read, 0) > total_at(&group->last, 0);
    release(self, group, starts_run ? NULL : read);
    if (starts_run) {
        group_read_copy(&group->before_run, &group->top_of_run);
        if (total_at(read, 0) > total_at(&group->top_of_run, 0))
            group_read_copy(&group->top_of_run, read);
    }
    group->waiting = perf_sample_clone(leader);
}

void leader_sampling_split(struct leader_sampling *self, const struct perf_sample *leader,
                           struct cursor field)
{
    const struct perf_event *event = &self->events->list.items[leader->event];
    struct group_read *read = &self->read;
    group_read_decode(read, event->read_format, field);
    if (!read->values.count)
        return;
    if (!(event->read_format & READ_ID) && event->id_count > 1) { /* the counter is unknown */
        self->emit(self->context, leader);
        return;
    }

    struct counter_key key = counter_key_of(self->events, leader, read);
    struct counter_group *group = table_entry(&self->groups, &key);
    if (event->flags & ATTR_WRITE_BACKWARD) {
        add_backwards(self, group, leader);
    } else {
        /* An inherited total that has shrunk belongs to a new thread with an old tid. */
        bool is_new = !group->last.values.count || ((event->flags & ATTR_INHERIT) &&
                                                    total_at(read, 0) < total_at(&group->last, 0));
        emit_group(self, leader, read, is_new ? NULL : &group->last,
                   is_new || group->discontinuities != self->discontinuities);
    }
    struct group_read spare = group->last;
    group->last = *read;
    group->discontinuities = self->discontinuities;
    *read = spare;
}

void leader_sampling_note_discontinuity(struct leader_sampling *self)
{
    self->discontinuities++;
}

void leader_sampling_flush(struct leader_sampling *self)
{
    vec_foreach (group, &self->groups)
        release(self, group, NULL);
}
