#include "profile/analysis/timeline.h"

/* Finer ticks would mostly tell of jitter, which does not compress. */
#define TICK_LIMIT 100000000

typedef VEC(u32) moment_ids;

/* What one thread has gathered of one event. */
struct bucket {
    struct bucket_key {
        u32 context, event;
    } key;
    struct moment_row chosen; /* with the weight of them all */
};

/* perf dates its totals of time off the CPU at the very end of time. */
static bool has_time(const struct moment_row *moment)
{
    return moment->time && moment->time <= INT64_MAX;
}

static int compare_moments(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct moment_row *x = a, *y = b;
    int order = COMPARE(x->time, y->time);
    order = order ? order : COMPARE(x->position, y->position);
    order = order ? order : COMPARE(x->key.event, y->key.event);
    return order ? order
                 : profile_compare_contexts(profile, &profile->contexts.items[x->key.context],
                                            &profile->contexts.items[y->key.context]);
}

/* Each moment so far is the chosen one with a chance that follows its weight. */
static void gather(struct bucket *bucket, const struct moment_row *moment)
{
    struct weight gathered = bucket->chosen.weight;
    weight_add(&gathered, moment->weight);
    u64 seed[] = {moment->time, moment->position};
    double chance = hash_bytes(seed, sizeof seed) * 0x1p-32;
    if (chance * (double)gathered.period <= (double)moment->weight.period)
        bucket->chosen = *moment;
    bucket->chosen.weight = gathered;
}

static int compare_ids(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct moment_row *moments = profile->timeline.items;
    return compare_moments(&moments[*(const u32 *)a], &moments[*(const u32 *)b], context);
}

static void sample(struct chronicle *self, const struct profile *profile, const moment_ids *ids,
                   size_t limit)
{
    size_t events = 0;
    vec_foreach (event, &profile->events)
        events += !weight_is_zero(event->kept);
    size_t shares = MAX(limit / MAX(events, 1), 1);

    TABLE(struct bucket) buckets = {0};
    vec_foreach (id, ids) {
        const struct moment_row *moment = &profile->timeline.items[*id];
        struct bucket *bucket =
            table_entry(&buckets, &(struct bucket_key){moment->key.context, moment->key.event});
        gather(bucket, moment);
        if (bucket->chosen.weight.period >
            profile->events.items[moment->key.event].kept.period / shares) {
            vec_push(&self->moments, bucket->chosen);
            bucket->chosen.weight = (struct weight){0};
        }
    }
    vec_foreach (bucket, &buckets) {
        if (!weight_is_zero(bucket->chosen.weight))
            vec_push(&self->moments, bucket->chosen);
    }
    table_deinit(&buckets);
    vec_sort(&self->moments, compare_moments, profile);
    self->is_sampled = true;
}

void chronicle_init(struct chronicle *self, const struct profile *profile, size_t limit)
{
    *self = (struct chronicle){.tick = 1};
    vec_foreach (input, &profile->inputs)
        self->is_sampled |= input->trace.is_thinned;

    const struct moment_row *all = profile->timeline.items;
    moment_ids ids = {0};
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
        sample(self, profile, &ids, limit);
    } else if (length) {
        vec_foreach (id, &ids)
            vec_push(&self->moments, all[*id]);
    }
    vec_deinit(&ids);

    while (length / self->tick > TICK_LIMIT)
        self->tick *= 10;
    vec_foreach (moment, &self->moments)
        moment->time = (moment->time - start) / self->tick;
}

void chronicle_init_beside(struct chronicle *self, const struct profile *profile,
                           const struct chronicle *clock)
{
    *self = (struct chronicle){.start = clock->start, .tick = clock->tick};
    vec_foreach (moment, &profile->timeline) {
        if (has_time(moment))
            vec_push(&self->moments, *moment);
    }
    vec_sort(&self->moments, compare_moments, profile);
    vec_foreach (moment, &self->moments)
        moment->time = MAX(chronicle_ticks(clock, moment->time), 1) - 1;
}

void chronicle_deinit(struct chronicle *chronicle)
{
    vec_deinit(&chronicle->moments);
}
