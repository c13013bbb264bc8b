/*
 * Adds what a trace counter counted to a profile: its rows, its timeline and its edges. Blocks are
 * split into instructions and inlined frames only here, so that work is done once for each distinct
 * stack.
 */
#pragma once

#include "load/pt/count/counter.h"
#include "load/pt/count/rows.h"

/* It empties the counter's tree, unless `to` keeps the counts. */
void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to);
