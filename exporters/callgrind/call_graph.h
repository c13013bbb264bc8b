/*
 * A profile as Callgrind's format has it: the cost of each source line, and the inclusive cost of
 * the calls on it. The graph borrows the profile's strings, and nothing here fails.
 *
 * Readers take a function's inclusive cost to be the sum of the calls to it. So that this sum is
 * right, only the outermost call of a recursion has a cost, and a function that begins some stacks
 * and is called in others gets "[root]" as its caller in the first kind.
 */
#pragma once

#include "profile/selection.h"

/* The events whose weights are added up in one column. */
struct cost_column {
    u32 event;      /* the first of them */
    bool is_chosen; /* it stands for all of the selection's events */
    u64 total;
};

/* Readers tell functions apart by these three. */
struct graph_function {
    text_id name; /* NO_ID for "[root]" */
    text_id object, file;
};

/* The cost of a line itself, or of its calls to one function. */
struct line_cost {
    struct line_cost_key {
        u32 function;
        text_id file; /* not the function's own, if the line is inlined from elsewhere */
        u32 line;
        u32 callee; /* or NO_ID */
    } key;
    u32 callee_line;
    u64 calls; /* as a trace counted them, or else the samples that were taken during them */
};

struct call_graph {
    VEC(struct cost_column) columns; /* the selection, and then the other events that have rows */
    bool counts_calls;               /* inlined code is then part of the function that it is in */
    TABLE(struct graph_function) functions;
    TABLE(struct line_cost) lines; /* in no set order */
    VEC(u64) costs;                /* for each line, a value for each column */
};

void call_graph_init(struct call_graph *graph, const struct selection *selection);
void call_graph_deinit(struct call_graph *graph);

static inline u64 *call_graph_costs(const struct call_graph *graph, u32 line)
{
    return graph->costs.items + line * graph->columns.count;
}
