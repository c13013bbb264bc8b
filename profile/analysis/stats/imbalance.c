#include "profile/analysis/stats/imbalance.h"

/* The contexts that belong to both one context group and one part. */
struct slice {
    struct slice_key {
        u32 context_group, part;
    } key;
    bool has_weight;
    u32 place; /* its rank, by part, among its context group's subgroups with weight */
};

struct spreader {
    const struct stats *stats;
    TABLE(struct slice) slices;
    u32 *slice_of;     /* by context */
    row_list *members; /* by group of contexts: its parts that have weight, in order */
    struct group_tree tree;
    struct imbalance *imbalances;
    u32 *places_seen; /* by row: the rank of the first member that it is not known to be in */
};

static int compare_slices(const void *a, const void *b, void *slices)
{
    return COMPARE(((const struct slice *)slices)[*(const u32 *)a].key.part,
                   ((const struct slice *)slices)[*(const u32 *)b].key.part);
}

static void find_members(struct spreader *self, const struct partition *partition)
{
    const struct selection *selection = self->stats->selection;
    for (size_t i = 0; i < selection->profile->contexts.count; i++) {
        struct slice_key key = {.context_group = self->stats->groups.contexts.group_of[i],
                                .part = partition->part_of[i]};
        self->slice_of[i] = table_intern(&self->slices, &key);
    }
    vec_foreach (row, &selection->profile->rows)
        self->slices.items[self->slice_of[row->key.context]].has_weight |=
            selection_has(selection, &row->key);

    u32 *order = sorted_ids(self->slices.count, compare_slices, self->slices.items);
    for (size_t i = 0; i < self->slices.count; i++) {
        struct slice *slice = &self->slices.items[order[i]];
        row_list *members = &self->members[slice->key.context_group];
        slice->place = members->count;
        if (slice->has_weight)
            vec_push(members, slice->key.part);
    }
    free(order);
}

static int compare_cells(const void *a, const void *b, void *context)
{
    const struct spreader *self = context;
    const struct cell *cells = self->tree.cells.items;
    return compare_slices(&cells[*(const u32 *)a].slice, &cells[*(const u32 *)b].slice,
                          self->slices.items);
}

static void consider(struct imbalance *imbalance, enum cost_kind kind, struct extreme one)
{
    struct extreme *least = &imbalance->least[kind], *greatest = &imbalance->greatest[kind];
    if (one.value < least->value || (one.value == least->value && one.part < least->part))
        *least = one;
    if (one.value > greatest->value || (one.value == greatest->value && one.part < greatest->part))
        *greatest = one;
}

/* Adds a row of the finer tree. These rows must come in order of their parts. */
static void add_cell(struct spreader *self, struct cell cell, const struct cost *cost)
{
    const struct slice *slice = &self->slices.items[cell.slice];
    if (weight_is_zero(cost->of[COST_TOTAL]))
        return;
    u32 row = table_find(&self->stats->tree.cells,
                         &(struct cell){.slice = slice->key.context_group, .group = cell.group});
    self->places_seen[row] += self->places_seen[row] == slice->place;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        u64 value = selection_value(self->stats->selection, cost->of[kind]);
        consider(&self->imbalances[row], kind,
                 (struct extreme){.value = value, .part = slice->key.part});
    }
}

/* Of the members that a row is absent from, only the first can be an extreme. */
static void add_absence(struct spreader *self, u32 row)
{
    const row_list *members = &self->members[self->stats->tree.cells.items[row].slice];
    u32 absent = self->places_seen[row];
    self->imbalances[row].parts = members->count;
    for (enum cost_kind kind = 0; absent < members->count && kind < COST_KINDS; kind++)
        consider(&self->imbalances[row], kind,
                 (struct extreme){.value = 0, .part = members->items[absent]});
}

struct imbalance *find_imbalances(const struct stats *stats, const struct partition *partition)
{
    const struct profile *profile = stats->selection->profile;
    size_t rows = stats->tree.cells.count;
    struct spreader self = {
        .stats = stats,
        .slice_of = NEW_ARRAY(u32, profile->contexts.count),
        .members = NEW_ARRAY(row_list, stats->groups.contexts.list.count),
        .imbalances = NEW_ARRAY(struct imbalance, rows),
        .places_seen = NEW_ARRAY(u32, rows),
    };
    for (size_t row = 0; row < rows; row++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
            self.imbalances[row].least[kind] = (struct extreme){.value = UINT64_MAX, .part = NO_ID};
            self.imbalances[row].greatest[kind] = (struct extreme){.value = 0, .part = NO_ID};
        }
    }
    find_members(&self, partition);
    group_tree_init(&self.tree, profile, &stats->groups, self.slice_of);
    struct cost *costs = group_tree_costs(&self.tree, stats->selection);
    u32 *order = sorted_ids(self.tree.cells.count, compare_cells, &self);
    for (const u32 *cell = order; cell < order + self.tree.cells.count; cell++)
        add_cell(&self, self.tree.cells.items[*cell], &costs[*cell]);
    for (u32 row = 0; row < rows; row++)
        add_absence(&self, row);

    free(order);
    free(costs);
    group_tree_deinit(&self.tree);
    for (size_t i = 0; i < stats->groups.contexts.list.count; i++)
        vec_deinit(&self.members[i]);
    free(self.members);
    table_deinit(&self.slices);
    free(self.slice_of);
    free(self.places_seen);
    return self.imbalances;
}
