#include "load/perf/derived/derived_rows.h"

struct pending_interval {
    struct derived_key key;
    struct derived_interval interval;
};

void derived_rows_deinit(struct derived_rows *self)
{
    vec_deinit(&self->pending);
    table_deinit(&self->rows);
    vec_deinit(&self->intervals);
    vec_deinit(&self->calls);
}

static void add_recorded(struct derived_rows *self, const struct derived_key *key,
                         const struct derived_interval *interval)
{
    struct weight weight = {interval->samples, interval->length};
    if (key->entry != NO_ID)
        return;
    weight_add(&self->recorded[DERIVED_WALL], weight);
    if (key->state == STATE_RUNNING)
        weight_add(&self->recorded[DERIVED_ELAPSED],
                   (struct weight){interval->samples, interval->elapsed});
    else
        weight_add(&self->recorded[DERIVED_OFF_CPU], weight);
}

/* The rows are looked up in groups, so that their cache misses overlap. */
static void add_pending(struct derived_rows *self)
{
    for (int step = 0; step < 2; step++) {
        vec_foreach (pending, &self->pending)
            table_prefetch(&self->rows, &pending->key, step);
    }
    vec_foreach (pending, &self->pending) {
        struct derived_interval interval = pending->interval;
        interval.row = table_intern(&self->rows, &pending->key);
        struct derived_row *row = &self->rows.items[interval.row];
        weight_add(&row->weight, (struct weight){interval.samples, interval.length});
        row->elapsed = add_saturating(row->elapsed, interval.elapsed);
        if (self->keeps_intervals)
            vec_push(&self->intervals, interval);
    }
    self->pending.count = 0;
}

static void add_kept(struct derived_rows *self, const struct derived_key *key,
                     struct derived_interval interval)
{
    vec_push(&self->pending, {*key, interval});
    if (self->pending.count == ROW_GROUP_SIZE)
        add_pending(self);
}

void derived_rows_finish(struct derived_rows *self)
{
    add_pending(self);
}

void derived_rows_add_state(struct derived_rows *self, const struct derived_key *key,
                            struct derived_interval interval)
{
    add_recorded(self, key, &interval);
    u64 start = MAX(interval.start, self->window->start);
    u64 end = MIN(interval.start + interval.length, self->window->end);
    if (start >= end)
        return;
    if (end - start < interval.length)
        interval.elapsed =
            (u64)((double)interval.elapsed * (double)(end - start) / (double)interval.length);
    interval.start = start;
    interval.length = end - start;
    add_kept(self, key, interval);
}

void derived_rows_add_whole(struct derived_rows *self, const struct derived_key *key,
                            struct derived_interval interval)
{
    add_recorded(self, key, &interval);
    if (time_window_has(*self->window, interval.start))
        add_kept(self, key, interval);
}

void derived_rows_add_call(struct derived_rows *self, struct derived_call call)
{
    if (self->keeps_calls && time_window_has(*self->window, call.start))
        vec_push(&self->calls, call);
}
