#include "profile/analysis/timeline.h"

/* The most ticks in a timeline. Finer ticks would mostly record jitter, which does not compress. */
#define TICK_LIMIT 100000000

#define LOOK_AHEAD 16 /* samples */
#define GRAINS_PER_PASS 7

typedef VEC(u32) sample_ids;

/* The samples of one thread and event that have been collected so far. */
struct bucket {
    struct bucket_key {
        u32 context, event;
    } key;
    struct timeline_entry chosen; /* with the weight of them all */
};

/* The entry into which the short intervals of one thread and event are being merged. */
struct open_entry {
    struct bucket_key key;
    u32 index_plus_one;
    u64 cell;
};

/* The cell of a thread's latest short interval, plus one, for each grain that is being tried. */
struct latest_cells {
    struct bucket_key key;
    u64 plus_one[GRAINS_PER_PASS];
};

/* perf gives its off-CPU totals a timestamp near the largest possible one. */
static bool has_time(const struct timed_sample *sample)
{
    return sample->time && sample->time <= INT64_MAX;
}

static struct timeline_entry entry_of(const struct timed_sample *sample)
{
    return (struct timeline_entry){.time = sample->time,
                                   .position = sample->position,
                                   .key = sample->key,
                                   .waker_plus_one = sample->waker_plus_one,
                                   .weight = sample->weight};
}

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct timeline_entry *x = a, *y = b;
    int order = COMPARE(x->time, y->time);
    order = order ? order : COMPARE(x->position, y->position);
    order = order ? order : COMPARE(x->key.event, y->key.event);
    return order ? order
                 : profile_compare_contexts(profile, &profile->contexts.items[x->key.context],
                                            &profile->contexts.items[y->key.context]);
}

/*
 * Weighted reservoir sampling: each sample so far is the chosen one with a probability proportional
 * to its weight.
 */
static void gather(struct timeline_entry *chosen, const struct timeline_entry *sample)
{
    struct weight gathered = chosen->weight;
    weight_add(&gathered, sample->weight);
    u64 seed[] = {sample->time, sample->position};
    double chance = hash_bytes(seed, sizeof seed) * 0x1p-32;
    if (chance * (double)gathered.period <= (double)sample->weight.period)
        *chosen = *sample;
    chosen->weight = gathered;
}

static int compare_ids(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct timed_sample *samples = profile->timeline.items;
    const struct timed_sample *x = &samples[*(const u32 *)a], *y = &samples[*(const u32 *)b];
    if (x->time != y->time)
        return COMPARE(x->time, y->time);
    struct timeline_entry first = entry_of(x), second = entry_of(y);
    return compare_entries(&first, &second, context);
}

static ALWAYS_INLINE void prefetch_later(const struct profile *profile, const sample_ids *ids,
                                         size_t index)
{
    const struct timed_sample *later =
        &profile->timeline.items[ids->items[MIN(index + LOOK_AHEAD, ids->count - 1)]];
    __builtin_prefetch(&later->time);
    __builtin_prefetch(&later->weight.period);
}

static void downsample(struct timeline *self, const struct profile *profile, const sample_ids *ids,
                       size_t limit)
{
    size_t events = 0;
    vec_foreach (event, &profile->events)
        events += !weight_is_zero(event->kept) && !event->is_derived;
    size_t shares = MAX(limit / MAX(events, 1), 1);

    TABLE(struct bucket) buckets = {0};
    vec_foreach (id, ids) {
        struct timeline_entry sample = entry_of(&profile->timeline.items[*id]);
        struct bucket *bucket =
            table_entry(&buckets, &(struct bucket_key){.context = sample.key.context,
                                                       .event = sample.key.event});
        gather(&bucket->chosen, &sample);
        if (bucket->chosen.weight.period >
            profile->events.items[sample.key.event].kept.period / shares) {
            vec_push(&self->samples, bucket->chosen);
            bucket->chosen.weight = (struct weight){0};
        }
    }
    vec_foreach (bucket, &buckets) {
        if (!weight_is_zero(bucket->chosen.weight))
            vec_push(&self->samples, bucket->chosen);
    }
    table_deinit(&buckets);
    vec_sort(&self->samples, compare_entries, profile);
    self->is_sampled = true;
}

/*
 * An entry of `elapsed` has only a share of its length as its weight. It follows the entry of
 * `wall` for the same interval, which has all of it.
 */
static ALWAYS_INLINE struct timeline_entry interval_at(const struct profile *profile,
                                                       const sample_ids *ids, size_t index)
{
    const struct timed_sample *own = &profile->timeline.items[ids->items[index]],
                              *before = &profile->timeline.items[ids->items[MAX(index, 1) - 1]];
    struct timeline_entry entry = entry_of(own);
    entry.length = before->position == own->position ? before->weight.period : own->weight.period;
    entry.intervals = 1;
    return entry;
}

static void merge_interval(struct timeline_entry *merged, const struct timeline_entry *interval)
{
    struct timeline_entry first = *merged;
    gather(merged, interval);
    merged->time = first.time;
    merged->position = first.position;
    merged->length = MAX(first.length, interval->time - first.time + interval->length);
    merged->intervals = first.intervals + 1;
}

/* Adds the entries in order. */
static void add_merged_intervals(struct timeline *self, const struct profile *profile,
                                 const sample_ids *ids)
{
    TABLE(struct open_entry) open_entries = {0};
    for (size_t i = 0; i < ids->count; i++) {
        prefetch_later(profile, ids, i);
        struct timeline_entry interval = interval_at(profile, ids, i);
        if (interval.length < self->grain) {
            struct open_entry *open =
                table_entry(&open_entries, &(struct bucket_key){.context = interval.key.context,
                                                                .event = interval.key.event});
            u64 cell = interval.time / self->grain;
            if (open->index_plus_one && open->cell == cell) {
                merge_interval(&self->samples.items[open->index_plus_one - 1], &interval);
                continue;
            }
            open->index_plus_one = self->samples.count + 1;
            open->cell = cell;
        }
        vec_push(&self->samples, interval);
    }
    table_deinit(&open_entries);
}

/*
 * The least N for which a grain of `grain << N` merges at least `excess` intervals into earlier
 * entries. It is GRAINS_PER_PASS if none of the grains that are tried does.
 */
static unsigned try_grains(const struct profile *profile, const sample_ids *ids, u64 grain,
                           size_t excess)
{
    TABLE(struct latest_cells) threads = {0};
    size_t merged[GRAINS_PER_PASS] = {0};
    unsigned least = GRAINS_PER_PASS;
    for (size_t i = 0; i < ids->count && least; i++) {
        prefetch_later(profile, ids, i);
        struct timeline_entry interval = interval_at(profile, ids, i);
        if (interval.length >> (least - 1) >= grain)
            continue;
        struct latest_cells *latest =
            table_entry(&threads, &(struct bucket_key){.context = interval.key.context,
                                                       .event = interval.key.event});
        u64 cell = interval.time / grain;
        for (unsigned n = 0; n < least; n++) {
            if (interval.length >> n >= grain)
                continue;
            if (latest->plus_one[n] == (cell >> n) + 1 && ++merged[n] == excess)
                least = n;
            latest->plus_one[n] = (cell >> n) + 1;
        }
    }
    table_deinit(&threads);
    return least;
}

/*
 * The finest grain that leaves at most `limit` entries. One as long as the whole timeline is used
 * even if it does not.
 */
static u64 choose_grain(const struct profile *profile, const sample_ids *ids, size_t limit,
                        u64 length)
{
    for (u64 grain = MAX(length / limit, 1);;) {
        unsigned least = try_grains(profile, ids, grain, ids->count - limit);
        for (unsigned n = 0; n < GRAINS_PER_PASS; n++, grain *= 2) {
            if (grain >= length || n == least)
                return grain;
        }
    }
}

static void add_intervals(struct timeline *self, const struct profile *profile,
                          const sample_ids *ids, size_t limit, u64 length)
{
    self->has_intervals = ids->count > 0;
    self->grain = ids->count > limit ? choose_grain(profile, ids, limit, length) : 0;
    vec_reserve(&self->samples, MIN(ids->count, limit));
    add_merged_intervals(self, profile, ids);
}

/* The samples and the intervals of a profile, each in order of time. */
struct ordered_ids {
    sample_ids samples, intervals;
    u64 first, last; /* the earliest start, and the latest end */
};

/*
 * Samples are spread over the time from `first` to `last`. So a counting sort into about as many
 * slices of that time as there are samples leaves only a few to compare in each.
 */
static void sort_ids(sample_ids *ids, const struct profile *profile, u64 first, u64 last)
{
    if (!ids->count)
        return;
    const struct timed_sample *samples = profile->timeline.items;
    unsigned shift = 0;
    while ((last - first) >> shift >= 2 * ids->count)
        shift++;
    size_t slices = ((last - first) >> shift) + 1;
    u32 *ends = NEW_ARRAY(u32, slices + 1), *sorted = NEW_ARRAY(u32, ids->count);
    vec_foreach (id, ids)
        ends[((samples[*id].time - first) >> shift) + 1]++;
    for (size_t slice = 1; slice < slices; slice++)
        ends[slice] += ends[slice - 1];
    vec_foreach (id, ids)
        sorted[ends[(samples[*id].time - first) >> shift]++] = *id;
    free(ids->items);
    *ids = (sample_ids){.items = sorted, .count = ids->count, .capacity = ids->count};
    for (size_t slice = 0, start = 0; slice < slices; start = ends[slice++]) {
        if (ends[slice] - start > 1) {
            prefetch_later(profile, ids, start);
            sort_items(sorted + start, ends[slice] - start, sizeof *sorted, compare_ids, profile);
        }
    }
    free(ends);
}

static struct ordered_ids sort_by_time(const struct profile *profile)
{
    struct ordered_ids ids = {.first = UINT64_MAX};
    for (u32 id = 0; id < profile->timeline.count; id++) {
        const struct timed_sample *sample = &profile->timeline.items[id];
        if (!has_time(sample))
            continue;
        bool is_interval = profile->events.items[sample->key.event].is_derived;
        sample_ids *own = is_interval ? &ids.intervals : &ids.samples;
        vec_push(own, id);
        u64 end = add_saturating(sample->time, is_interval ? sample->weight.period : 0);
        ids.first = MIN(ids.first, sample->time);
        ids.last = MAX(ids.last, MIN(end, INT64_MAX));
    }
    sort_ids(&ids.samples, profile, ids.first, ids.last);
    sort_ids(&ids.intervals, profile, ids.first, ids.last);
    return ids;
}

/* Puts the entries in order, given that the first `split` of them are, and so are the rest. */
static void merge_in_order(struct timeline *self, const struct profile *profile, size_t split)
{
    struct timeline_entry *entries = self->samples.items;
    if (!split || split == self->samples.count)
        return;
    struct timeline_entry *first =
        memcpy(mem_alloc(split, sizeof *first), entries, split * sizeof *first);
    for (size_t i = 0, j = split, to = 0; i < split; to++) {
        bool takes_first = j == self->samples.count ||
                           compare_entries(&first[i], &entries[j], (void *)profile) <= 0;
        entries[to] = takes_first ? first[i++] : entries[j++];
    }
    free(first);
}

/* If there are too many of both, the samples and the intervals each get half of the limit. */
static void add_entries(struct timeline *self, const struct profile *profile,
                        const struct ordered_ids *ids, size_t limit)
{
    size_t for_samples = limit - MIN(ids->intervals.count, limit / 2);
    if (ids->samples.count > for_samples) {
        downsample(self, profile, &ids->samples, for_samples);
    } else {
        vec_reserve(&self->samples, ids->samples.count);
        vec_foreach (id, &ids->samples)
            vec_push(&self->samples, entry_of(&profile->timeline.items[*id]));
    }
    size_t sample_count = self->samples.count;
    add_intervals(self, profile, &ids->intervals,
                  MAX(limit - MIN(ids->samples.count, for_samples), 1), ids->last - ids->first);
    merge_in_order(self, profile, sample_count);
}

static void count_in_ticks(struct timeline *self, u64 first, u64 last)
{
    while ((MAX(last, self->start) - MIN(first, self->start)) / self->tick > TICK_LIMIT)
        self->tick *= 10;
    self->lead = (self->start - MIN(first, self->start) + self->tick - 1) / self->tick;
    vec_foreach (entry, &self->samples) {
        u64 time = entry->time + self->lead * self->tick - self->start;
        entry->time = time / self->tick;
        entry->offset = entry->intervals ? MIN(time % self->tick, UINT32_MAX) : 0;
    }
}

void timeline_init(struct timeline *self, const struct profile *profile, size_t limit)
{
    *self = (struct timeline){.tick = 1};
    vec_foreach (input, &profile->inputs)
        self->is_sampled |= input->trace.is_downsampled;

    struct ordered_ids ids = sort_by_time(profile);
    u64 origin = profile->inputs.items->origin;
    if (ids.last)
        self->start = origin ? origin : ids.first;
    if (ids.samples.count)
        self->start = MIN(self->start, profile->timeline.items[*ids.samples.items].time);
    if (ids.last > ids.first) {
        add_entries(self, profile, &ids, limit);
        count_in_ticks(self, ids.first, ids.last);
    }
    vec_deinit(&ids.samples);
    vec_deinit(&ids.intervals);
}

void timeline_init_beside(struct timeline *self, const struct profile *profile,
                          const struct timeline *clock)
{
    *self = (struct timeline){.start = clock->start, .tick = clock->tick};
    vec_foreach (sample, &profile->timeline) {
        if (has_time(sample))
            vec_push(&self->samples, entry_of(sample));
    }
    vec_sort(&self->samples, compare_entries, profile);
    vec_foreach (sample, &self->samples)
        sample->time = MAX(timeline_ticks(clock, sample->time), 1) - 1;
}

void timeline_deinit(struct timeline *timeline)
{
    vec_deinit(&timeline->samples);
}
