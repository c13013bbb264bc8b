/*
 * Writes a thread's samples. The viewer's call tree adds up their weights, which are the
 * selection's values. Its graph of activity is drawn from the CPU that each thread used between two
 * samples. Nothing here fails.
 */
#pragma once

#include "exporters/common/tracks.h"
#include "exporters/firefox/tables.h"

/* The unit in which the CPU between samples is given, or NULL if the selection does not show it. */
const char *firefox_cpu_unit(const struct selection *selection);

/* Writes the member `samples`. Times count from `origin`. */
void firefox_write_samples(struct document *document, struct firefox_tables *tables,
                           const struct selection *selection, const struct track *track,
                           u64 origin);
