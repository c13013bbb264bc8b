/*
 * Decompresses debug sections in the background, as soon as an object's files are found. One thread
 * has to do that for a whole section, and naming would otherwise begin by waiting for it.
 *
 * Without unwinding, files are found only after the samples have been counted. But nearly every
 * recording has samples in libc, whose debug file is compressed and large. So the work on that file
 * begins on a guess, which changes no result if it is wrong.
 *
 * No more objects are preloaded than there are threads, which is as many as naming has open
 * at a time. Only the pool's owner may make these calls.
 */
#pragma once

#include "base/pool.h"
#include "symbolize/dwarf/units.h"
#include "symbolize/symbolizer.h"

struct dwarf_preload {
    struct symbolizer *symbolizer;
    struct pool *pool;
    struct job_group jobs;
    unsigned started;

    char *libc_path; /* NULL until there is a guess */
    struct dwarf_guess guess;
    struct object *libc; /* the object to which the guess has been offered, or NULL */
};

/* The arguments are borrowed. The preload must not be moved afterwards. */
void dwarf_preload_init(struct dwarf_preload *preload, struct symbolizer *symbolizer,
                        struct pool *pool);

/* Waits for the jobs, which naming need not do. The symbolizer must still be there. */
void dwarf_preload_deinit(struct dwarf_preload *preload);

/* Starts on this system's debug file for a libc that has been mapped, unless there is a guess. */
void dwarf_preload_guess(struct dwarf_preload *preload, const char *libc_path);

/* Starts on the objects that have been located since the last call. */
void dwarf_preload_update(struct dwarf_preload *preload);
