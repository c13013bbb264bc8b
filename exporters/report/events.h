/* Writes the summary of a job: its input and its events. The lists use the same JSON as `info`. */
#pragma once

#include "base/pool.h"
#include "exporters/report/pack.h"
#include "profile/selection.h"

/* Writes where the input came from, and any corruption or gaps in its trace. */
void report_write_input(struct json *json, const struct profile *profile);

/*
 * Starts to sum up each event that has any weight, on the pool: the causes of its missing names and
 * callers, and its chains if they are wanted. The selection is borrowed until report_events_end().
 */
struct report_events *report_events_begin(const struct selection *selection, bool with_chains,
                                          struct pool *pool);

/* Waits for the events, writes them with the selected one first, and destroys `events`. */
void report_events_end(struct report_events *events, struct pack *pack);

/* Finishes the work now and frees its memory. report_events_end() must still follow. */
void report_events_wait(struct report_events *events);
