/*
 * The analysis behind `perfconv chains`: how the cost divides among categories or functions, and in
 * which order they follow one another.
 *
 * In this module a chain is a branch chain, which is one sample's branch stack. An entry belongs to
 * the function that it branches from. If there are no branch stacks, call chains are used instead.
 * An entry is then a frame, from the root outwards, and the leaf bears the sample's cost.
 *
 * The caller destroys the report. Nothing here fails.
 */
#pragma once

#include "base/pool.h"
#include "profile/analysis/chains/report.h"
#include "profile/analysis/event_index.h"

/* The profile must be categorized, and loaded with branch edges and branch chains. */
struct chain_report *chain_report_create(const struct selection *selection, bool by_function,
                                         struct chain_limits limits, struct pool *pool);
void chain_report_destroy(struct chain_report *report);

/* Makes reports for many selections of one profile, and does what they share only once. */
struct chain_finder;

/* The finder borrows its arguments. */
struct chain_finder *chain_finder_create(const struct profile *profile,
                                         const struct event_index *index);
void chain_finder_destroy(struct chain_finder *finder);

/* Must be called for each report that is wanted, before any of them is made. */
void chain_finder_prepare(struct chain_finder *finder, const struct selection *selection,
                          bool by_function, struct pool *pool);

/* Any number of threads may call this at once. */
struct chain_report *chain_finder_report(const struct chain_finder *finder,
                                         const struct selection *selection, bool by_function,
                                         struct chain_limits limits);

/* Whether there were branch stacks, and the filters have left nothing of them. */
bool selection_lost_all_chains(const struct selection *selection);
