#include "profile/analysis/edges.h"

bool selection_has_branches(const struct selection *selection)
{
    vec_foreach (edge, &selection->profile->branches.edges) {
        if (selection->events[edge->key.event])
            return true;
    }
    return false;
}

bool selection_had_branches(const struct selection *selection)
{
    vec_foreach (stack, &selection->profile->branches.log) {
        if (stack->count && selection->events[stack->event])
            return true;
    }
    return selection_has_branches(selection);
}

const char *branch_kind_name(enum branch_kind kind)
{
    static const char *const names[] = {
        [KIND_CONDITIONAL] = "conditional",
        [KIND_JUMP] = "jump",
        [KIND_INDIRECT_JUMP] = "indirect_jump",
        [KIND_CALL] = "call",
        [KIND_INDIRECT_CALL] = "indirect_call",
        [KIND_RETURN] = "return",
        [KIND_SYSTEM_CALL] = "syscall",
        [KIND_SYSTEM_RETURN] = "sysret",
        [KIND_CONDITIONAL_CALL] = "conditional_call",
        [KIND_CONDITIONAL_RETURN] = "conditional_return",
        [KIND_INTERRUPT_RETURN] = "interrupt_return",
        [KIND_INTERRUPT] = "interrupt",
        [KIND_SYSTEM_ERROR] = "system_error",
        [KIND_NOT_IN_TRANSACTION] = "not_in_transaction",
        [KIND_MIXED] = "mixed",
    };
    return names[kind];
}

static void add_edge(struct edge_sums *sums, const struct profile *profile, const struct edge *edge,
                     bool by_address)
{
    const struct edge_key *from = &edge->key;
    struct edge_sum_key key = {
        .from_addr = by_address ? from->from_addr : 0,
        .to_addr = by_address ? from->to_addr : 0,
        .from_function = profile_real_name(profile, from->from),
        .to_function = profile_real_name(profile, from->to),
        .from_object = by_address ? profile_location(profile, from->from)->object : 0,
        .to_object = by_address ? profile_location(profile, from->to)->object : 0,
        .group = from->context};
    struct edge_sum *sum = table_entry(&sums->list, &key);
    branch_counts_add(&sum->counts, edge->counts);
    branch_counts_add(&sums->total, edge->counts);
    if (from->kind)
        sum->kind = !sum->kind || sum->kind == from->kind ? from->kind : KIND_MIXED;

    bool comes_first = from->from != sum->from ? from->from < sum->from : from->to < sum->to;
    if (edge->counts.entries > sum->most_taken ||
        (edge->counts.entries == sum->most_taken && comes_first)) {
        sum->most_taken = edge->counts.entries;
        sum->from = from->from;
        sum->to = from->to;
    }
}

struct sorter {
    const struct profile *profile;
    const struct context *groups;
};

static int compare_sums(const void *a, const void *b, void *context)
{
    const struct sorter *sorter = context;
    const struct profile *profile = sorter->profile;
    const struct edge_sum *x = a, *y = b;
    int order = COMPARE(y->counts.entries, x->counts.entries);
    order = order ? order : COMPARE(x->key.from_addr, y->key.from_addr);
    order = order ? order : COMPARE(x->key.to_addr, y->key.to_addr);
    order =
        order ? order : profile_compare_texts(profile, x->key.from_function, y->key.from_function);
    order = order ? order : profile_compare_texts(profile, x->key.to_function, y->key.to_function);
    order = order ? order
                  : profile_compare_contexts(profile, &sorter->groups[x->key.group],
                                             &sorter->groups[y->key.group]);
    return order ? order : x->from != y->from ? COMPARE(x->from, y->from) : COMPARE(x->to, y->to);
}

void edge_sums_init(struct edge_sums *sums, const struct selection *selection,
                    const struct stats_keys *keys)
{
    const struct profile *profile = selection->profile;
    *sums = (struct edge_sums){0};
    stats_keys_group_contexts(keys, profile, &sums->contexts);
    TABLE(struct edge) edges = {0}; /* each with a group of contexts in place of its context */
    vec_foreach (edge, &profile->branches.edges) {
        struct edge_key key = edge->key;
        key.context = sums->contexts.group_of[key.context];
        key.event = 0;
        if (selection->events[edge->key.event])
            branch_counts_add(&table_entry(&edges, &key)->counts, edge->counts);
    }
    vec_foreach (edge, &edges)
        add_edge(sums, profile, edge, stats_keys_have(keys, KEY_ADDRESS));
    vec_sort(&sums->list, compare_sums,
             (&(struct sorter){.profile = profile, .groups = sums->contexts.list.items}));
    table_deinit(&edges);
}

void edge_sums_deinit(struct edge_sums *sums)
{
    table_deinit(&sums->list);
    context_groups_deinit(&sums->contexts);
}
