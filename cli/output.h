/*
 * Where the output goes. A regular file appears whole or not at all: it is written without a name,
 * and given one when it is complete. Devices, FIFOs and standard output are written through, and a
 * symbolic link stays a link to the file that is replaced.
 */
#pragma once

#include "base/error.h"
#include "base/out.h"

#include <sys/types.h>

struct output {
    const char *name; /* for messages */
    int fd;
    struct out out;
    char *target;                /* to be replaced at the end; NULL when writing through */
    char *temporary;             /* the name that the file has until then, if it needs one */
    const char *outer_temporary; /* that of an output which was opened earlier, and still is */
    bool empties;                /* a file that is written through loses what it held */
    off_t start;                 /* to which such a file is cut back on failure, or -1 */
};

/*
 * A NULL path or "-" is standard output. Changes nothing yet, so it can be done before the work.
 * With `in_place`, a file keeps its inode. The output needs closing even after a failure.
 */
struct error *output_open(struct output *output, const char *path, bool in_place);

/* Whether it goes to a regular file, and so to nobody who is watching. */
bool output_is_stored(const struct output *output);

struct out *output_begin(struct output *output);

/* Keeps the output if `error` is NULL and all could be written. Returns the first error. */
struct error *output_close(struct output *output, struct error *error);
