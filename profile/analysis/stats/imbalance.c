#include "profile/analysis/stats/imbalance.h"

/* The contexts that belong to both one context group and one part. */
struct subgroup {
    struct subgroup_key {
        u32 context_group, part;
    } key;
    bool has_weight;
    u32 rank; /* its rank, by part, among its context group's subgroups with weight */
};

struct imbalance_finder {
    const struct stats *stats;
    TABLE(struct subgroup) subgroups;
    u32 *subgroup_of;  /* by context */
    row_list *members; /* by group of contexts: its parts that have weight, in order */
    struct stats_rows rows;
    struct imbalance *imbalances;
    u32 *first_absent; /* by row: the rank of the first member that it is not known to be in */
};

static int compare_subgroups(const void *a, const void *b, void *subgroups)
{
    return COMPARE(((const struct subgroup *)subgroups)[*(const u32 *)a].key.part,
                   ((const struct subgroup *)subgroups)[*(const u32 *)b].key.part);
}

static void find_members(struct imbalance_finder *self, const struct partition *partition)
{
    const struct selection *selection = self->stats->selection;
    for (size_t i = 0; i < selection->profile->contexts.count; i++) {
        struct subgroup_key key = {.context_group = self->stats->groups.contexts.group_of[i],
                                   .part = partition->part_of[i]};
        self->subgroup_of[i] = table_intern(&self->subgroups, &key);
    }
    vec_foreach (row, &selection->profile->rows)
        self->subgroups.items[self->subgroup_of[row->key.context]].has_weight |=
            selection_has(selection, &row->key);

    u32 *order = sorted_ids(self->subgroups.count, compare_subgroups, self->subgroups.items);
    for (size_t i = 0; i < self->subgroups.count; i++) {
        struct subgroup *subgroup = &self->subgroups.items[order[i]];
        row_list *members = &self->members[subgroup->key.context_group];
        subgroup->rank = members->count;
        if (subgroup->has_weight)
            vec_push(members, subgroup->key.part);
    }
    free(order);
}

static int compare_subrows(const void *a, const void *b, void *context)
{
    const struct imbalance_finder *self = context;
    const struct stats_row *rows = self->rows.list.items;
    return compare_subgroups(&rows[*(const u32 *)a].context_group,
                             &rows[*(const u32 *)b].context_group, self->subgroups.items);
}

static void consider(struct imbalance *imbalance, enum cost_kind kind, struct extreme one)
{
    struct extreme *least = &imbalance->least[kind], *greatest = &imbalance->greatest[kind];
    if (one.value < least->value || (one.value == least->value && one.part < least->part))
        *least = one;
    if (one.value > greatest->value || (one.value == greatest->value && one.part < greatest->part))
        *greatest = one;
}

/* Adds one of the finer rows. These must come in order of their parts. */
static void add_subrow(struct imbalance_finder *self, struct stats_row subrow,
                       const struct cost *cost)
{
    const struct subgroup *subgroup = &self->subgroups.items[subrow.context_group];
    if (weight_is_zero(cost->of[COST_TOTAL]))
        return;
    u32 row = table_find(&self->stats->rows.list,
                         &(struct stats_row){.context_group = subgroup->key.context_group,
                                             .frame_group = subrow.frame_group});
    self->first_absent[row] += self->first_absent[row] == subgroup->rank;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        u64 value = selection_value(self->stats->selection, cost->of[kind]);
        consider(&self->imbalances[row], kind,
                 (struct extreme){.value = value, .part = subgroup->key.part});
    }
}

/* Of the members that a row is absent from, only the first can be an extreme. */
static void add_absence(struct imbalance_finder *self, u32 row)
{
    const row_list *members = &self->members[self->stats->rows.list.items[row].context_group];
    u32 absent = self->first_absent[row];
    self->imbalances[row].parts = members->count;
    for (enum cost_kind kind = 0; absent < members->count && kind < COST_KINDS; kind++)
        consider(&self->imbalances[row], kind,
                 (struct extreme){.value = 0, .part = members->items[absent]});
}

struct imbalance *find_imbalances(const struct stats *stats, const struct partition *partition)
{
    const struct profile *profile = stats->selection->profile;
    size_t rows = stats->rows.list.count;
    struct imbalance_finder self = {
        .stats = stats,
        .subgroup_of = NEW_ARRAY(u32, profile->contexts.count),
        .members = NEW_ARRAY(row_list, stats->groups.contexts.list.count),
        .imbalances = NEW_ARRAY(struct imbalance, rows),
        .first_absent = NEW_ARRAY(u32, rows),
    };
    for (size_t row = 0; row < rows; row++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
            self.imbalances[row].least[kind] = (struct extreme){.value = UINT64_MAX, .part = NO_ID};
            self.imbalances[row].greatest[kind] = (struct extreme){.value = 0, .part = NO_ID};
        }
    }
    find_members(&self, partition);
    stats_rows_init(&self.rows, profile, &stats->groups, self.subgroup_of);
    struct cost *costs = stats_rows_costs(&self.rows, stats->selection->events, stats->pool);
    u32 *order = sorted_ids(self.rows.list.count, compare_subrows, &self);
    for (const u32 *subrow = order; subrow < order + self.rows.list.count; subrow++)
        add_subrow(&self, self.rows.list.items[*subrow], &costs[*subrow]);
    for (u32 row = 0; row < rows; row++)
        add_absence(&self, row);

    free(order);
    free(costs);
    stats_rows_deinit(&self.rows);
    for (size_t i = 0; i < stats->groups.contexts.list.count; i++)
        vec_deinit(&self.members[i]);
    free(self.members);
    table_deinit(&self.subgroups);
    free(self.subgroup_of);
    free(self.first_absent);
    return self.imbalances;
}
