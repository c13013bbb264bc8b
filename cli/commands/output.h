/*
 * Where the output goes. A regular file appears whole or not at all: it is written without a name,
 * and given one when it is complete. Devices, FIFOs and standard output are written through, and a
 * symbolic link stays a link to the file that is replaced.
 */
#pragma once

#include "base/io/file.h"

struct output {
    const char *name; /* for messages */
    int fd;
    struct out out;
    char *target;                /* to be replaced at the end; NULL when writing through */
    char *temporary;             /* the name that the file has until then, if it needs one */
    const char *outer_temporary; /* that of an output which was opened earlier, and still is */
    bool empties;                /* a file that is written through loses what it held */
    struct file_tail tail;       /* what such a file loses on failure; starts at -1 if nothing */
    const struct file_tail *outer_tail;
};

/*
 * A NULL path or "-" is standard output. Changes nothing yet, so it can be done before the work.
 * With `in_place`, a file keeps its inode. The output needs closing even after a failure.
 */
struct error *output_open(struct output *output, const char *path, bool in_place);

/* An output that only collects its bytes in `out`. It needs out_deinit() and no closing. */
static inline struct output output_in_memory(void)
{
    return (struct output){.fd = -1};
}

/*
 * For a path that perfconv chose, and not the user. A link there could have come with a stranger's
 * recording, so there must be nothing or else a file of this `type`: S_IFREG or S_IFDIR.
 */
struct error *output_check_chosen_path(const char *path, mode_t type);

/* Whether it goes to a regular file, and so to nobody who is watching. */
bool output_is_stored(const struct output *output);

struct out *output_begin(struct output *output);

/* Keeps the output if `error` is NULL and all could be written. Returns the first error. */
struct error *output_close(struct output *output, struct error *error);
