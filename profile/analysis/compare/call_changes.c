#include "profile/analysis/compare/call_changes.h"

#include "profile/analysis/compare/comparison.h"

/* The most frames that can be inserted into a call: a wrapper and the functions inlined in it. */
#define LONGEST_INSERTION 12

/* Special values for a caller's row. */
#define NO_CALLER NO_ID
#define VANISHED_CALLER (NO_ID - 1)

struct values {
    double before, after;
};

struct call {
    struct call_key {
        u32 caller, callee;
    } key;
    struct values values;
};

/* The cost that passes through `row` on the way from a call's caller to its callee. */
struct detour {
    struct detour_key {
        u32 call, row;
    } key;
    struct values values;
};

struct call_graph {
    const struct stats *stats;
    struct values *values; /* by node, summed over its subtree */
    u32 *parents;          /* by node: the nearest above it that is_outermost(), or the root */
    TABLE(struct call) calls;
    TABLE(struct detour) detours;
};

static void add_values(struct values *sum, struct values more)
{
    sum->before += more.before;
    sum->after += more.after;
}

static u32 row_of(const struct call_graph *graph, u32 node)
{
    return node == TREE_ROOT ? NO_CALLER : graph->stats->tree.chains.nodes.items[node].value;
}

/*
 * Whether a node is its function's outermost in a stack. The others are skipped, so that recursion
 * is counted once, and an interpreter does not hide which script function called which.
 */
static bool is_outermost(const struct call_graph *graph, u32 node)
{
    return node != TREE_ROOT && !graph->stats->tree.repeats[node] &&
           stats_frame(graph->stats, row_of(graph, node))->key.is_listed;
}

static bool is_absent(const struct call_graph *graph, const struct cost *costs, u32 node)
{
    return node != TREE_ROOT && weight_is_zero(costs[row_of(graph, node)].of[COST_TOTAL]);
}

static struct weight *weigh_subtrees(const struct stats *stats, const struct selection *side)
{
    struct weight *weights = group_tree_weigh(&stats->tree, side);
    weights_sum_subtrees(weights, &stats->tree.chains);
    return weights;
}

static void call_graph_init(struct call_graph *graph, const struct stats *stats)
{
    const struct selection *selection = stats->selection;
    const struct prefix_tree *chains = &stats->tree.chains;
    *graph = (struct call_graph){.stats = stats,
                                 .values = NEW_ARRAY(struct values, chains->nodes.count),
                                 .parents = NEW_ARRAY(u32, chains->nodes.count)};
    struct weight *before = weigh_subtrees(stats, selection->baseline),
                  *after = weigh_subtrees(stats, selection);
    double scale = selection_scale(selection);
    for (u32 node = 1; node < chains->nodes.count; node++) {
        u32 parent = chains->nodes.items[node].parent;
        parent = graph->parents[node] =
            is_outermost(graph, parent) ? parent : graph->parents[parent];
        graph->values[node] =
            (struct values){.before = scale * (double)selection_value(selection, before[node]),
                            .after = (double)selection_value(selection, after[node])};
        struct call_key key = {.caller = row_of(graph, parent), .callee = row_of(graph, node)};
        if (is_outermost(graph, node))
            add_values(&table_entry(&graph->calls, &key)->values, graph->values[node]);
    }
    free(before);
    free(after);
}

static void call_graph_deinit(struct call_graph *graph)
{
    free(graph->values);
    free(graph->parents);
    table_deinit(&graph->calls);
    table_deinit(&graph->detours);
}

/* If the call from `caller` to this node's function shrank, notes the nodes up to `top`. */
static void add_detours(struct call_graph *graph, u32 node, u32 caller, u32 top)
{
    u32 call = table_find(&graph->calls,
                          &(struct call_key){.caller = caller, .callee = row_of(graph, node)});
    if (call == NO_ID ||
        graph->calls.items[call].values.after >= graph->calls.items[call].values.before)
        return;
    for (u32 between = graph->parents[node]; between != top; between = graph->parents[between]) {
        struct detour_key key = {.call = call, .row = row_of(graph, between)};
        add_values(&table_entry(&graph->detours, &key)->values, graph->values[node]);
    }
}

static void find_detours(struct call_graph *graph, u32 node)
{
    u32 top = graph->parents[node];
    for (size_t i = 0; i < LONGEST_INSERTION && top != TREE_ROOT; i++) {
        top = graph->parents[top];
        add_detours(graph, node, row_of(graph, top), top);
    }

    top = graph->parents[node];
    for (size_t i = 0; i < LONGEST_INSERTION && is_absent(graph, graph->stats->baseline_costs, top);
         i++)
        top = graph->parents[top];
    add_detours(graph, node, VANISHED_CALLER, top);
}

double *find_moved_costs(const struct stats *stats)
{
    struct call_graph graph;
    call_graph_init(&graph, stats);
    size_t node_count = stats->tree.chains.nodes.count;
    for (u32 node = 1; node < node_count; node++) {
        if (is_outermost(&graph, node) && is_absent(&graph, stats->costs, graph.parents[node])) {
            struct call_key key = {.caller = VANISHED_CALLER, .callee = row_of(&graph, node)};
            add_values(&table_entry(&graph.calls, &key)->values, graph.values[node]);
        }
    }
    for (u32 node = 1; node < node_count; node++) {
        if (is_outermost(&graph, node))
            find_detours(&graph, node);
    }

    double *moved = NEW_ARRAY(double, stats->rows.list.count);
    vec_foreach (detour, &graph.detours) {
        struct values direct = graph.calls.items[detour->key.call].values;
        double gained = detour->values.after - detour->values.before,
               lost = direct.before - direct.after;
        moved[detour->key.row] += gained > 0 ? MIN(gained, lost) : 0;
    }
    call_graph_deinit(&graph);
    return moved;
}

double *find_inherited_growth(const struct stats *stats)
{
    struct call_graph graph;
    call_graph_init(&graph, stats);
    double *inherited = NEW_ARRAY(double, stats->rows.list.count);
    vec_foreach (call, &graph.calls) {
        if (call->key.caller == NO_CALLER)
            continue;
        struct change callee = stats_change(stats, call->key.callee, COST_TOTAL);
        inherited[call->key.caller] +=
            callee.before ? call->values.before * (double)callee.amount / (double)callee.before
                          : call->values.after;
    }
    call_graph_deinit(&graph);
    return inherited;
}
