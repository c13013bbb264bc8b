#include "profile/analysis/timeline.h"

/* The most ticks in a timeline. Finer ticks would mostly record jitter, which does not compress. */
#define TICK_LIMIT 100000000

typedef VEC(u32) sample_ids;

/* The samples of one thread and event that have been collected so far. */
struct bucket {
    struct bucket_key {
        u32 context, event;
    } key;
    struct timed_sample chosen; /* with the weight of them all */
};

/* perf gives its off-CPU totals a timestamp near the largest possible one. */
static bool has_time(const struct timed_sample *sample)
{
    return sample->time && sample->time <= INT64_MAX;
}

static int compare_samples(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct timed_sample *x = a, *y = b;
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
static void gather(struct bucket *bucket, const struct timed_sample *sample)
{
    struct weight gathered = bucket->chosen.weight;
    weight_add(&gathered, sample->weight);
    u64 seed[] = {sample->time, sample->position};
    double chance = hash_bytes(seed, sizeof seed) * 0x1p-32;
    if (chance * (double)gathered.period <= (double)sample->weight.period)
        bucket->chosen = *sample;
    bucket->chosen.weight = gathered;
}

static int compare_ids(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct timed_sample *samples = profile->timeline.items;
    return compare_samples(&samples[*(const u32 *)a], &samples[*(const u32 *)b], context);
}

static void downsample(struct timeline *self, const struct profile *profile, const sample_ids *ids,
                       size_t limit)
{
    size_t events = 0;
    vec_foreach (event, &profile->events)
        events += !weight_is_zero(event->kept);
    size_t shares = MAX(limit / MAX(events, 1), 1);

    TABLE(struct bucket) buckets = {0};
    vec_foreach (id, ids) {
        const struct timed_sample *sample = &profile->timeline.items[*id];
        struct bucket *bucket =
            table_entry(&buckets, &(struct bucket_key){.context = sample->key.context,
                                                       .event = sample->key.event});
        gather(bucket, sample);
        if (bucket->chosen.weight.period >
            profile->events.items[sample->key.event].kept.period / shares) {
            vec_push(&self->samples, bucket->chosen);
            bucket->chosen.weight = (struct weight){0};
        }
    }
    vec_foreach (bucket, &buckets) {
        if (!weight_is_zero(bucket->chosen.weight))
            vec_push(&self->samples, bucket->chosen);
    }
    table_deinit(&buckets);
    vec_sort(&self->samples, compare_samples, profile);
    self->is_sampled = true;
}

void timeline_init(struct timeline *self, const struct profile *profile, size_t limit)
{
    *self = (struct timeline){.tick = 1};
    vec_foreach (input, &profile->inputs)
        self->is_sampled |= input->trace.is_downsampled;

    const struct timed_sample *all = profile->timeline.items;
    sample_ids ids = {0};
    for (u32 id = 0; id < profile->timeline.count; id++) {
        if (has_time(&all[id]))
            vec_push(&ids, id);
    }
    vec_sort(&ids, compare_ids, profile);
    u64 first = ids.count ? all[*ids.items].time : 0,
        last = ids.count ? all[*vec_last(&ids)].time : 0;
    u64 origin = profile->inputs.items->origin;
    u64 start = self->start = origin ? MIN(origin, first) : first;
    u64 length = last > first ? last - start : 0;
    if (length && ids.count > limit) {
        downsample(self, profile, &ids, limit);
    } else if (length) {
        vec_foreach (id, &ids)
            vec_push(&self->samples, all[*id]);
    }
    vec_deinit(&ids);

    while (length / self->tick > TICK_LIMIT)
        self->tick *= 10;
    vec_foreach (sample, &self->samples)
        sample->time = (sample->time - start) / self->tick;
}

void timeline_init_beside(struct timeline *self, const struct profile *profile,
                          const struct timeline *clock)
{
    *self = (struct timeline){.start = clock->start, .tick = clock->tick};
    vec_foreach (sample, &profile->timeline) {
        if (has_time(sample))
            vec_push(&self->samples, *sample);
    }
    vec_sort(&self->samples, compare_samples, profile);
    vec_foreach (sample, &self->samples)
        sample->time = MAX(timeline_ticks(clock, sample->time), 1) - 1;
}

void timeline_deinit(struct timeline *timeline)
{
    vec_deinit(&timeline->samples);
}
