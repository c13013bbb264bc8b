/*
 * Writes the Firefox Profiler's processed format, gzipped. The file has its names, files and lines,
 * so the viewer asks no symbol server. The arguments are borrowed, and nothing here fails.
 */
#pragma once

#include "base/pool.h"
#include "profile/selection.h"

/* Adds what the exporter needs to a plan. */
void firefox_plan(struct load_plan *plan);

/* The selection gives the samples. Markers come from every event. */
void export_firefox(struct out *out, const struct selection *selection, struct pool *pool);
