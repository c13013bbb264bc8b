#include "parser/perfdata/sample_run.h"

#include "base/containers/prefetch.h"
#include "parser/perfdata/deferred.h"
#include "parser/perfdata/framing/raw_record.h"

/*
 * Where a record begins depends on the size of the one before it, so the CPU would wait for each
 * header in turn. The bytes ahead are therefore prefetched.
 */
#define PREFETCH_DISTANCE (2 * KIB)
#define PREFETCHED_LINES 4

static bool has_aligned_arrays(const struct perf_sample *sample)
{
    uintptr_t addresses = (uintptr_t)sample->chain.items | (uintptr_t)sample->branches.items |
                          (uintptr_t)sample->user_regs.items;
    return addresses % sizeof(u64) == 0;
}

/* Returns the size of the first record, or 0 unless it is a sample that can be part of a run. */
static ALWAYS_INLINE size_t decode_for_run(const struct perf_events *events, struct span bytes,
                                           struct perf_sample *sample)
{
    struct cursor rest = {.at = bytes.bytes, .left = bytes.size};
    struct raw_record record;
    size_t size = record_read_header(&rest, &record);
    if (!size || size > bytes.size || record.type != RECORD_SAMPLE)
        return 0;
    /* Large samples have copies of the stack, and are mostly of one size. */
    size_t ahead = size + (size < PREFETCH_DISTANCE ? PREFETCH_DISTANCE : size - CACHE_LINE_SIZE);
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        prefetch_to_read(bytes.bytes, ahead + line * CACHE_LINE_SIZE);

    struct span body = {rest.at, size - RECORD_HEADER_SIZE};
    bool stands_alone = sample_decode_alone(events, body, record.misc, sample) &&
                        sample->stamp.time && sample->stamp.time < OFF_CPU_TIME &&
                        !sample_is_deferred(sample);
    return stands_alone && has_aligned_arrays(sample) ? size : 0;
}

static void extend_run(struct sample_run *run, run_totals *totals, size_t size,
                       const struct perf_sample *sample)
{
    u64 time = sample->stamp.time;
    if (!run->count || vec_last(totals)->event != sample->event) {
        vec_push(totals, {.event = sample->event});
        run->total_count++;
    }
    struct run_total *total = vec_last(totals);
    total->samples++;
    total->period = add_saturating(total->period, sample->period);

    run->records.left += size;
    run->count++;
    run->has_kernel_samples |= sample->mode == MODE_KERNEL;
    run->is_out_of_order |= time < run->last.time;
    run->earliest_time = MIN(run->earliest_time, time);
    run->latest_time = MAX(run->latest_time, time);
    run->last = (struct timed_record){time, sample->cpu};
}

bool sample_run_read(struct sample_run *run, run_totals *totals, const struct perf_events *events,
                     struct span bytes, size_t limit)
{
    size_t at = 0;
    while (at < limit) {
        struct perf_sample sample;
        struct span rest = {bytes.bytes + at, bytes.size - at};
        size_t size = decode_for_run(events, rest, &sample);
        /* Like the record stream, we trust a record only if a header follows it. */
        if (!size || !record_size_at(rest, size))
            break;
        if (!at)
            *run = (struct sample_run){.records.at = bytes.bytes,
                                       .earliest_time = UINT64_MAX,
                                       .first = {sample.stamp.time, sample.cpu}};
        extend_run(run, totals, size, &sample);
        at += size;
    }
    return at;
}

bool run_records_next(struct run_records *records, const struct perf_events *events,
                      struct perf_sample *sample)
{
    while (records->left) {
        struct cursor rest = {.at = records->at, .left = records->left};
        struct raw_record record;
        size_t size = record_read_header(&rest, &record);
        if (!size || size > records->left) /* the file has been overwritten */
            return false;
        bool is_sound = decode_for_run(events, (struct span){records->at, size}, sample);
        records->at += size;
        records->left -= size;
        sample->stamp.position = records->position++;
        if (is_sound)
            return true;
    }
    return false;
}
