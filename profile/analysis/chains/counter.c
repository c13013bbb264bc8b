#include "profile/analysis/chains/counter.h"

#include "base/containers/radix_sort.h"

struct undone_change {
    u32 *target;
    u32 before, depth;
};

struct cost_bucket {
    u64 cost; /* of each chain */
    u64 count;
};

struct chain_counter *chain_counter_create(const struct profile *profile,
                                           const struct grouping *grouping,
                                           struct chain_limits limits)
{
    struct chain_counter *self = NEW(struct chain_counter);
    self->report = NEW(struct chain_report);
    self->profile = profile;
    self->grouping = grouping;
    self->limits = limits;
    self->counts = NEW_ARRAY(struct branch_counts, grouping->groups.count);
    self->rank_of = NEW_ARRAY(u32, grouping->groups.count);
    vec_push(&self->paired_on_path, 0);
    return self;
}

static int compare_groups(const void *a, const void *b, void *profile)
{
    const struct chain_group *x = a, *y = b;
    int order = COMPARE(y->counts.cycles, x->counts.cycles);
    order = order ? order : COMPARE(y->counts.entries, x->counts.entries);
    return order ? order : profile_compare_texts(profile, x->name, y->name);
}

void chain_counter_rank(struct chain_counter *self)
{
    struct chain_report *report = self->report;
    __auto_type all = &self->grouping->groups;
    for (size_t i = 0; i < all->count; i++) {
        if (!self->counts[i].entries)
            continue;
        vec_push(&report->groups, all->items[i]);
        vec_last(&report->groups)->counts = self->counts[i];
        branch_counts_add(&report->total, self->counts[i]);
    }
    vec_sort(&report->groups, compare_groups, self->profile);
    for (u32 rank = 0; rank < report->groups.count; rank++)
        self->rank_of[table_find(all, &report->groups.items[rank].name)] = rank;
    report->paired = MIN(report->groups.count, self->limits.paired);
    self->first_depth = NEW_ARRAY(u32, report->groups.count);
}

static ALWAYS_INLINE void change(struct chain_counter *self, u32 depth, u32 *target, u32 value)
{
    vec_reserve(&self->changes, 1);
    self->changes.items[self->changes.count++] =
        (struct undone_change){.target = target, .before = *target, .depth = depth};
    *target = value;
}

/* A pair's distance in a chain is the shortest, so a shorter one replaces what was added before. */
static void count_pairs(struct chain_counter *self, u32 depth, u32 later, u64 count)
{
    u32 *least = self->least_distance[later];
    for (u64 rest = self->paired_on_path.items[depth - 1]; rest; rest &= rest - 1) {
        unsigned earlier = __builtin_ctzll(rest);
        u32 distance = depth - self->last_depth[earlier];
        if (least[earlier] && least[earlier] <= distance)
            continue;
        struct chain_pair *pair = &self->report->pairs[earlier][later];
        pair->chains += least[earlier] ? 0 : count;
        pair->distances += count * distance - count * least[earlier];
        change(self, depth, &least[earlier], distance);
    }
    change(self, depth, &self->last_depth[later], depth);
}

void chain_counter_enter(struct chain_counter *self, u32 depth, u32 group, u64 count)
{
    for (; self->changes.count && vec_last(&self->changes)->depth >= depth; self->changes.count--)
        *vec_last(&self->changes)->target = vec_last(&self->changes)->before;

    u32 rank = self->rank_of[group], first = self->first_depth[rank];
    if (!first || first >= depth || self->path.items[first - 1] != rank) {
        self->first_depth[rank] = depth;
        self->report->groups.items[rank].containing += count;
    }
    bool is_paired = rank < self->report->paired;
    if (is_paired)
        count_pairs(self, depth, rank, count);

    self->path.count = depth - 1;
    vec_push(&self->path, rank);
    self->paired_on_path.count = depth;
    vec_push(&self->paired_on_path, *vec_last(&self->paired_on_path) | (is_paired ? BIT(rank) : 0));
}

static int compare_frequencies(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct frequent_chain *x = a, *y = b;
    int order = COMPARE(y->count, x->count);
    for (size_t i = 0; !order && i < MIN(x->length, y->length); i++)
        order = COMPARE(x->groups[i], y->groups[i]);
    return order ? order : COMPARE(x->length, y->length);
}

static void keep_most_frequent(struct chain_counter *self)
{
    __auto_type frequent = &self->report->frequent;
    vec_sort(frequent, compare_frequencies, NULL);
    for (; frequent->count > self->limits.frequent; self->has_dropped = true)
        free(frequent->items[--frequent->count].groups);
}

void chain_counter_end(struct chain_counter *self, u64 count, u64 cycles)
{
    struct chain_report *report = self->report;
    report->chains += count;
    report->distinct++;
    report->groups.items[*vec_last(&self->path)].ending += count;

    struct frequent_chain chain = {
        .groups = self->path.items, .length = self->path.count, .count = count, .cycles = cycles};
    if (self->has_dropped &&
        compare_frequencies(&chain, &report->frequent.items[self->limits.frequent - 1], NULL) > 0)
        return;
    chain.groups =
        memcpy(mem_alloc(chain.length, sizeof(u32)), self->path.items, chain.length * sizeof(u32));
    vec_push(&report->frequent, chain);
    if (report->frequent.count / 2 >= self->limits.frequent)
        keep_most_frequent(self);
}

void chain_counter_add_cost(struct chain_counter *self, u64 cost, u64 count)
{
    table_entry(&self->costs, &cost)->count += count;
}

static void draw_curve(struct chain_counter *self)
{
    struct chain_report *report = self->report;
    if (!report->total.cycles || !self->costs.count)
        return;
    vec_sort_by_leading_u64(&self->costs); /* no lookups from here on */
    u64 count = report->from_call_stacks ? report->distinct : report->chains;
    double chains_before = 0, cost_before = 0;
    const struct cost_bucket *bucket = vec_last(&self->costs);
    for (size_t point = 0; point < CURVE_POINTS; point++) {
        double chains = (double)count * (double)point / (CURVE_POINTS - 1);
        for (; bucket > self->costs.items && chains_before + (double)bucket->count < chains;
             bucket--) {
            chains_before += (double)bucket->count;
            cost_before += (double)bucket->cost * (double)bucket->count;
        }
        report->curve[point] = (cost_before + (double)bucket->cost * (chains - chains_before)) /
                               (double)report->total.cycles;
    }
}

struct chain_report *chain_counter_finish(struct chain_counter *self)
{
    struct chain_report *report = self->report;
    keep_most_frequent(self);
    draw_curve(self);
    free(self->counts);
    free(self->rank_of);
    vec_deinit(&self->path);
    vec_deinit(&self->paired_on_path);
    free(self->first_depth);
    vec_deinit(&self->changes);
    table_deinit(&self->costs);
    free(self);
    return report;
}
