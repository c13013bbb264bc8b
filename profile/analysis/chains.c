#include "profile/analysis/chains.h"

#include "base/text.h"
#include "profile/analysis/edges.h"

struct named_group {
    text_id name;
    bool seen;
    struct chain_group group;
};

struct cost_bucket {
    double cost; /* of each chain */
    u64 count;
};

struct analysis {
    const struct selection *selection;
    const struct profile *profile;
    struct chain_report *report;
    bool by_function;
    TABLE(struct named_group) groups;
    u32 *group_of; /* by function: an index into `groups`, and after ranking into the report's */
    bool *is_application;      /* by function */
    struct prefix_tree stacks; /* of functions; empty if there are branch stacks */
    struct weight *weights;    /* by node of `stacks` */
    VEC(u32) functions;        /* of the current chain, newest first */
    VEC(u32) sequence;
    VEC(struct cost_bucket) costs;
};

static void list_groups(struct analysis *self)
{
    const struct profile *profile = self->profile;
    self->group_of = NEW_ARRAY(u32, profile->functions.count);
    self->is_application = NEW_ARRAY(bool, profile->functions.count);
    for (u32 i = 0; i < profile->functions.count; i++) {
        text_id category = profile_category(profile, i),
                name = self->by_function ? profile->functions.items[i].name : category;
        self->group_of[i] = table_intern(&self->groups, &name);
        struct named_group *entry = &self->groups.items[self->group_of[i]];
        entry->group.name = name;
        entry->group.category =
            !entry->seen || entry->group.category == category ? category : NO_ID;
        entry->group.is_unmatched |= profile->categories.items[i] == NO_ID;
        entry->seen = true;
        /*
         * A prefix matches, because keyword folders for Perf Chains name this category
         * application_logic.
         */
        self->is_application[i] = text_starts(profile_text(profile, category), UNMATCHED_CATEGORY);
    }
}

static void add_counts(struct analysis *self, u32 function, struct branch_counts counts)
{
    branch_counts_add(&self->groups.items[self->group_of[function]].group.counts, counts);
    branch_counts_add(&self->report->total, counts);
    if (self->is_application[function])
        branch_counts_add(&self->report->application, counts);
}

/* Rows that differ only in their thread, lines or addresses are one call stack. */
static void merge_call_stacks(struct analysis *self)
{
    const struct profile *profile = self->profile;
    u32 *node_of = NEW_ARRAY(u32, profile->stacks.nodes.count);
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++) {
        const struct location *location = profile_leaf(profile, stack);
        u32 node = node_of[profile->stacks.nodes.items[stack].parent];
        for (size_t i = 0; i < location->frame_count && !location->is_cut; i++)
            node = prefix_tree_child(&self->stacks, node,
                                     profile->frames.items[location->frames[i]].function);
        node_of[stack] = node;
    }
    self->weights = NEW_ARRAY(struct weight, self->stacks.nodes.count);
    vec_foreach (row, &profile->rows) {
        if (selection_has(self->selection, &row->key))
            weight_add(&self->weights[node_of[row->key.stack]], row->weight);
    }
    free(node_of);
}

/*
 * Puts the functions of the stack that ends at this node in `functions`, which stays empty if none
 * does.
 */
static void list_stack(struct analysis *self, u32 node)
{
    const struct tree_node *nodes = self->stacks.nodes.items;
    self->functions.count = 0;
    if (weight_is_zero(self->weights[node]))
        return;
    for (; node != TREE_ROOT; node = nodes[node].parent)
        vec_push(&self->functions, nodes[node].value);
}

static void count_entries(struct analysis *self)
{
    const struct selection *selection = self->selection;
    const struct branch_tables *tables = &self->profile->branches;
    vec_foreach (edge, &tables->edges) {
        if (!tables->log.count && selection->events[edge->key.event])
            add_counts(self, profile_real_function(self->profile, edge->key.from), edge->counts);
    }
    vec_foreach (stack, &tables->log) {
        for (size_t i = 0; selection->events[stack->event] && i < stack->count; i++) {
            const struct logged_entry *entry = &tables->entries.items[stack->first + i];
            if (entry->source != NO_ID)
                add_counts(self, profile_real_function(self->profile, entry->source),
                           logged_counts(entry));
        }
    }
    for (u32 node = 1; node < self->stacks.nodes.count; node++) {
        struct weight weight = self->weights[node];
        list_stack(self, node);
        for (size_t j = 0; j < self->functions.count; j++)
            add_counts(
                self, self->functions.items[j],
                (struct branch_counts){.entries = MAX(weight.samples, 1),
                                       .cycles = j ? 0 : selection_value(selection, weight)});
    }
}

static int compare_groups(const void *a, const void *b, void *context)
{
    const struct analysis *self = context;
    const struct chain_group *x = &self->groups.items[*(const u32 *)a].group,
                             *y = &self->groups.items[*(const u32 *)b].group;
    int order = COMPARE(y->counts.cycles, x->counts.cycles);
    order = order ? order : COMPARE(y->counts.entries, x->counts.entries);
    return order ? order : profile_compare_texts(self->profile, x->name, y->name);
}

static void rank_groups(struct analysis *self)
{
    struct chain_report *report = self->report;
    u32 *order = sorted_ids(self->groups.count, compare_groups, self),
        *ranks = NEW_ARRAY(u32, self->groups.count);
    for (u32 rank = 0;
         rank < self->groups.count && self->groups.items[order[rank]].group.counts.entries;
         rank++) {
        ranks[order[rank]] = rank;
        vec_push(&report->groups, self->groups.items[order[rank]].group);
    }
    for (size_t i = 0; i < self->profile->functions.count; i++)
        self->group_of[i] = ranks[self->group_of[i]];
    report->paired = MIN(report->groups.count, PAIRED_GROUP_LIMIT);
    free(order);
    free(ranks);
}

static void add_chain(struct analysis *self, u64 count, u64 cycles)
{
    struct chain_report *report = self->report;
    self->sequence.count = 0;
    for (size_t i = self->functions.count; i > 0; i--)
        vec_push(&self->sequence, self->group_of[self->functions.items[i - 1]]);
    u32 id =
        intern_bytes(&report->sequences, self->sequence.items, self->sequence.count * sizeof(u32));
    if (id == report->frequent.count)
        vec_push(&report->frequent, {.groups = (const void *)interned(&report->sequences, id),
                                     .length = self->sequence.count});
    report->frequent.items[id].count += count;
    report->frequent.items[id].cycles += cycles;
    report->chains += count;
}

static void gather_sums(struct analysis *self)
{
    const struct branch_tables *tables = &self->profile->branches;
    vec_foreach (chain, &tables->chains) {
        size_t length;
        const u32 *locations = branch_chain_locations(tables, chain->key.sequence, &length);
        if (!self->selection->events[chain->key.event])
            continue;
        self->functions.count = 0;
        for (size_t i = 0; i < length; i++)
            vec_push(&self->functions, profile_real_function(self->profile, locations[i]));
        add_chain(self, chain->count, chain->cycles);
    }
    vec_foreach (cost, &tables->costs) {
        if (self->selection->events[cost->key.event])
            vec_push(&self->costs, {.cost = (double)cost->key.cycles, .count = cost->count});
    }
    self->report->empty_stacks = self->selection->total.samples - self->report->chains;
}

static void gather_log(struct analysis *self)
{
    const struct branch_tables *tables = &self->profile->branches;
    vec_foreach (stack, &tables->log) {
        if (!self->selection->events[stack->event])
            continue;
        u64 cycles = 0;
        self->functions.count = 0;
        for (size_t i = 0; i < stack->count; i++) {
            const struct logged_entry *entry = &tables->entries.items[stack->first + i];
            if (entry->source == NO_ID)
                continue;
            vec_push(&self->functions, profile_real_function(self->profile, entry->source));
            cycles += entry->cycles;
        }
        self->report->empty_stacks += !stack->count;
        if (self->functions.count) {
            add_chain(self, 1, cycles);
            vec_push(&self->costs, {.cost = (double)cycles, .count = 1});
        }
    }
}

/*
 * A sample of a call stack costs one period whatever its stack, so a curve over samples would be a
 * diagonal. Each distinct chain counts once in it instead.
 */
static void gather_call_stacks(struct analysis *self)
{
    for (u32 node = 1; node < self->stacks.nodes.count; node++) {
        list_stack(self, node);
        if (self->functions.count)
            add_chain(self, MAX(self->weights[node].samples, 1),
                      selection_value(self->selection, self->weights[node]));
    }
    vec_foreach (chain, &self->report->frequent)
        vec_push(&self->costs, {.cost = (double)chain->cycles, .count = 1});
}

static void count_pairs(struct chain_report *report, const struct frequent_chain *chain)
{
    u32 last_seen[PAIRED_GROUP_LIMIT], least[PAIRED_GROUP_LIMIT][PAIRED_GROUP_LIMIT];
    u64 seen = 0, preceded_by[PAIRED_GROUP_LIMIT]; /* a bit for each group */
    for (u32 at = 0; at < chain->length; at++) {
        u32 later = chain->groups[at];
        if (later >= PAIRED_GROUP_LIMIT)
            continue;
        u64 known = seen & BIT(later) ? preceded_by[later] : 0;
        for (u64 rest = seen; rest; rest &= rest - 1) {
            unsigned earlier = __builtin_ctzll(rest);
            u32 distance = at - last_seen[earlier];
            struct chain_pair *pair = &report->pairs[earlier][later];
            if (!(known & BIT(earlier))) {
                pair->chains += chain->count;
                pair->distances += chain->count * (least[earlier][later] = distance);
            } else if (distance < least[earlier][later]) {
                pair->distances -= chain->count * (least[earlier][later] - distance);
                least[earlier][later] = distance;
            }
        }
        preceded_by[later] = seen;
        seen |= BIT(later);
        last_seen[later] = at;
    }
}

static void count_presence(struct chain_report *report)
{
    const struct frequent_chain **last_in =
        NEW_ARRAY(const struct frequent_chain *, report->groups.count);
    vec_foreach (chain, &report->frequent) {
        for (const u32 *group = chain->groups; group < chain->groups + chain->length; group++) {
            report->groups.items[*group].containing += last_in[*group] == chain ? 0 : chain->count;
            last_in[*group] = chain;
        }
        report->groups.items[chain->groups[chain->length - 1]].ending += chain->count;
        count_pairs(report, chain);
    }
    free(last_in);
}

static int compare_costs(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct cost_bucket *x = a, *y = b;
    return x->cost != y->cost ? COMPARE(y->cost, x->cost) : COMPARE(x->count, y->count);
}

static void draw_curve(struct analysis *self)
{
    struct chain_report *report = self->report;
    vec_sort(&self->costs, compare_costs, NULL);
    u64 count = report->from_call_stacks ? report->frequent.count : report->chains;
    double chains_before = 0, cost_before = 0;
    const struct cost_bucket *bucket = self->costs.items;
    for (size_t point = 0; report->total.cycles && bucket && point < CURVE_POINTS; point++) {
        double chains = (double)count * (double)point / (CURVE_POINTS - 1);
        for (; bucket < vec_last(&self->costs) && chains_before + (double)bucket->count < chains;
             bucket++) {
            chains_before += (double)bucket->count;
            cost_before += bucket->cost * (double)bucket->count;
        }
        report->curve[point] =
            (cost_before + bucket->cost * (chains - chains_before)) / (double)report->total.cycles;
    }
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

struct chain_report *chain_report_create(const struct selection *selection, bool by_function)
{
    struct chain_report *report = NEW(struct chain_report);
    report->from_call_stacks = !selection_had_branches(selection);
    struct analysis self = {.selection = selection,
                            .profile = selection->profile,
                            .report = report,
                            .by_function = by_function};
    prefix_tree_init(&self.stacks);
    if (report->from_call_stacks)
        merge_call_stacks(&self);
    list_groups(&self);
    count_entries(&self);
    rank_groups(&self);
    if (report->from_call_stacks)
        gather_call_stacks(&self);
    else if (self.profile->branches.log.count)
        gather_log(&self);
    else
        gather_sums(&self);
    count_presence(report);
    draw_curve(&self);
    vec_sort(&report->frequent, compare_frequencies, NULL);

    table_deinit(&self.groups);
    prefix_tree_deinit(&self.stacks);
    free(self.weights);
    free(self.is_application);
    free(self.group_of);
    vec_deinit(&self.functions);
    vec_deinit(&self.sequence);
    vec_deinit(&self.costs);
    return report;
}

void chain_report_destroy(struct chain_report *report)
{
    vec_deinit(&report->groups);
    vec_deinit(&report->frequent);
    interner_deinit(&report->sequences);
    free(report);
}

bool selection_lost_all_chains(const struct selection *selection)
{
    const struct branch_tables *tables = &selection->profile->branches;
    bool had_any = false;
    vec_foreach (stack, &tables->log) {
        for (size_t i = 0; selection->events[stack->event] && i < stack->count; i++) {
            if (tables->entries.items[stack->first + i].source != NO_ID)
                return false;
            had_any = true;
        }
    }
    return had_any;
}
