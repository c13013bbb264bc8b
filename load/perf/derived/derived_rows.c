#include "load/perf/derived/derived_rows.h"

void derived_rows_deinit(struct derived_rows *self)
{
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

static void add_kept(struct derived_rows *self, const struct derived_key *key,
                     struct derived_interval interval)
{
    interval.row = table_intern(&self->rows, key);
    struct derived_row *row = &self->rows.items[interval.row];
    weight_add(&row->weight, (struct weight){interval.samples, interval.length});
    row->elapsed = add_saturating(row->elapsed, interval.elapsed);
    if (self->keeps_intervals)
        vec_push(&self->intervals, interval);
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
