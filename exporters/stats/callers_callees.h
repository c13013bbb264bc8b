/* Writes a function's callers, callees and heaviest chains, as text or as JSON. */
#pragma once

#include "exporters/stats/stats_table.h"
#include "profile/analysis/stats/callers_callees.h"

/* Writes a row's callers, callees and heaviest chains as text. */
void stats_table_write_callers_callees(struct stats_table *table, u32 row,
                                       const struct callers_callees *graph,
                                       const struct row_calls *calls);

/*
 * Writes the same as members of the row's JSON object. Chains are indexes into the list that
 * stats_table_write_chains_json() writes.
 */
void stats_table_write_callers_callees_json(struct stats_table *table, struct json *json,
                                            const struct row_calls *calls);
void stats_table_write_chains_json(struct stats_table *table, struct json *json,
                                   const struct callers_callees *graph);
