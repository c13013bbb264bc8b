#include "parser/perfdata/counters.h"

#include "parser/perfdata/sample.h"

struct counter_group {
    struct counter_key key;
    struct group_read last; /* in the file; it has no values before the first */
    u64 breaks;             /* how many there had been by then */

    /* Backwards, the last sample has to wait for the next to know its weight. */
    struct perf_sample *waiting;
    struct group_read before_run, top_of_run;
};

void counters_deinit(struct counters *self)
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
static bool is_growth_of_one_sample(const struct counters *self, const struct perf_sample *leader,
                                    const struct group_read *now, const struct group_read *before)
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

    /* Otherwise it takes a file that goes back to when the counters started. */
    if (!self->launch_time || self->breaks || leader->stamp.time < self->launch_time ||
        (event->flags & ATTR_WRITE_BACKWARD))
        return false;
    return !perf_event_is_clock(event) || grown / 2 <= leader->stamp.time - self->launch_time;
}

static void emit_scaled(struct counters *self, struct perf_sample sample, double scale)
{
    if (scale > 1) {
        sample.period = scale_period(sample.period, scale);
        self->has_scaled = true;
    }
    if (sample.period)
        self->emit(self->context, &sample);
}

static void weigh(struct counters *self, const struct perf_sample *leader,
                  const struct group_read *now, const struct group_read *before, bool follows_break)
{
    double scale = multiplexing_scale(self->multiplexing, self->events, leader, now, before);
    struct perf_sample sample = *leader;
    if (!now->values.items->id) { /* the totals cannot be told apart */
        emit_scaled(self, sample, scale);
    } else if (follows_break && !is_growth_of_one_sample(self, leader, now, before)) {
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
static void release(struct counters *self, struct counter_group *group,
                    const struct group_read *next)
{
    if (!group->waiting)
        return;
    bool has_next = next && total_at(next, 0) >= total_at(&group->before_run, 0);
    weigh(self, group->waiting, &group->last, has_next ? next : &group->before_run,
          !has_next || group->breaks != self->breaks);
    free(group->waiting);
    group->waiting = NULL;
}

static void add_backwards(struct counters *self, struct counter_group *group,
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

void counters_split(struct counters *self, const struct perf_sample *leader, struct cursor field)
{
    const struct perf_event *event = &self->events->list.items[leader->event];
    struct group_read *read = &self->read;
    group_read_decode(read, event->read_format, field);
    if (!read->values.count)
        return;
    if (!(event->read_format & READ_ID) && event->id_count > 1) { /* whose totals are these? */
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
        weigh(self, leader, read, is_new ? NULL : &group->last,
              is_new || group->breaks != self->breaks);
    }
    struct group_read spare = group->last;
    group->last = *read;
    group->breaks = self->breaks;
    *read = spare;
}

void counters_break(struct counters *self)
{
    self->breaks++;
}

void counters_flush(struct counters *self)
{
    vec_foreach (group, &self->groups)
        release(self, group, NULL);
}
