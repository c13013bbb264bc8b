/* Adds the call tree of a trace to a profile as stacks and rows, on several threads. */
#pragma once

#include "base/pool.h"
#include "load/pt/count/row_builder.h"

/*
 * Leaves the events' totals to the caller. The profile must have no rows yet for these events in
 * these contexts.
 */
void add_trace_rows(struct profile *profile, const struct trace_tree *tree,
                    const struct leaves *leaves, const struct trace_translation *to,
                    struct pool *pool);
