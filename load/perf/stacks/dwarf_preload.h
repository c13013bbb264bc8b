/*
 * Decompresses debug sections in the background, as soon as an object's files are found. One thread
 * has to do that for a whole section, and naming would otherwise begin by waiting for it.
 *
 * No more objects are preloaded than there are threads, which is as many as naming has open at a
 * time. Only the pool's owner may make these calls.
 */
#pragma once

#include "base/pool.h"
#include "symbolize/symbolizer.h"

/* A zeroed one has started nothing. */
struct dwarf_preload {
    struct job_group jobs;
    unsigned started;
};

/* Starts on the objects that have been located since the last call. */
void dwarf_preload_update(struct dwarf_preload *preload, struct symbolizer *symbolizer,
                          struct pool *pool);

/* This must be called before the symbolizer is destroyed. Naming need not wait for it. */
void dwarf_preload_finish(struct dwarf_preload *preload, struct pool *pool);
