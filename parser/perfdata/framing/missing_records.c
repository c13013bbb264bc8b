#include "parser/perfdata/framing/missing_records.h"

/* Each loss costs a visit to every process, so any beyond this many are joined to the last. */
#define LOSS_LIMIT 16

struct corrupt_part {
    u64 position, latest_time;
    struct timed_record before, after; /* with the time 0 if there is none */
    u64 round;
    u64 earliest_by_rounds, latest_by_rounds;
};

void missing_records_deinit(struct missing_records *self)
{
    vec_deinit(&self->parts);
    vec_deinit(&self->ranges);
}

void missing_records_add(struct missing_records *self, u64 position, u64 watermark, u64 latest_time)
{
    vec_push(&self->parts, {.position = position,
                            .latest_time = latest_time,
                            .before = self->previous,
                            .round = self->rounds,
                            .earliest_by_rounds = watermark,
                            .latest_by_rounds = UINT64_MAX});
    self->awaits_next_record = true;
}

void missing_records_meet_next(struct missing_records *self, struct timed_record record)
{
    for (size_t i = self->parts.count; i && !self->parts.items[i - 1].after.time; i--)
        self->parts.items[i - 1].after = record;
    self->awaits_next_record = false;
}

void missing_records_end_round(struct missing_records *self, u64 latest_time)
{
    self->rounds++;
    /* Whatever is newer than all of the next round was written after the corrupt round. */
    for (; self->bounded_parts < self->parts.count; self->bounded_parts++) {
        struct corrupt_part *part = &self->parts.items[self->bounded_parts];
        if (part->round + 2 > self->rounds || !part->after.time)
            break;
        part->latest_by_rounds = latest_time;
    }
}

static struct perf_corrupt_range bound(const struct missing_records *self,
                                       const struct corrupt_part *part, bool is_timed)
{
    u64 earliest = part->earliest_by_rounds, latest = part->latest_by_rounds;
    bool is_on_one_cpu = part->before.cpu != UNKNOWN_CPU && part->before.cpu == part->after.cpu;
    if (!is_timed) {
        earliest = latest = part->latest_time;
    } else if (!self->is_out_of_order && (!self->rounds || is_on_one_cpu)) {
        earliest = part->before.time;
        latest = part->after.time ? part->after.time : UINT64_MAX;
    }
    return (struct perf_corrupt_range){{earliest, part->position}, {latest, part->position}};
}

void missing_records_end_file(struct missing_records *self, bool is_timed)
{
    vec_foreach (part, &self->parts)
        vec_push(&self->ranges, bound(self, part, is_timed));
    vec_deinit(&self->parts);
    *self = (struct missing_records){.ranges = self->ranges};
}

static int compare_starts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return perf_stamp_compare(((const struct perf_corrupt_range *)a)->start,
                              ((const struct perf_corrupt_range *)b)->start);
}

void missing_records_finish(struct missing_records *self)
{
    vec_sort(&self->ranges, compare_starts, NULL);
    size_t kept = 0;
    vec_foreach (loss, &self->ranges) {
        struct perf_corrupt_range *last = kept ? &self->ranges.items[kept - 1] : NULL;
        if (!last || (kept < LOSS_LIMIT && perf_stamp_compare(last->end, loss->start) < 0))
            self->ranges.items[kept++] = *loss;
        else if (perf_stamp_compare(last->end, loss->end) < 0)
            last->end = loss->end;
    }
    self->ranges.count = kept;
}
