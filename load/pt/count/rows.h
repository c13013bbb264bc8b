/* Adds the call tree of a trace to a profile as stacks and rows, on several threads. */
#pragma once

#include "base/pool.h"
#include "load/pt/count/row_builder.h"

/*
 * Frees the tree's entries as it goes, and leaves the events' totals to the caller. The profile
 * must have no rows yet for these events in these contexts. This call fills in the source's
 * `profile` and `old_stack_count`.
 */
void add_trace_rows(struct profile *profile, struct row_source source, struct pool *pool);
