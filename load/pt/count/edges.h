/* Counts the branches that a trace took, as the edges of an aggregator's branch tables. */
#pragma once

#include "load/pt/count/code_ids.h"
#include "load/pt/count/ranges.h"
#include "load/pt/summary/summaries.h"
#include "profile/load_plan.h"

/* All of it is borrowed. */
struct edge_counter {
    struct branch_tables *tables;
    struct code_ids *code_ids;
    const struct load_plan *plan;
};

/*
 * Counts the branch that led to a step, if a branch did. Call it before the stack arrives at the
 * step. `range` is the thread's own, and is used only if the plan has ranges.
 */
void edge_counter_add_step(const struct edge_counter *counter, const struct call_stack *stack,
                           const struct pt_step *step, u32 sample_key, u64 time,
                           struct open_range *range);

void edge_counter_add_summed(const struct edge_counter *counter, const struct summary_edge *edge,
                             u32 sample_key);
