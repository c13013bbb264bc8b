/*
 * Where the output goes. A regular file appears whole or not at all: it is written without a name,
 * and given one when it is complete. Devices, FIFOs and standard output are written directly, and a
 * symbolic link stays a link to the file that is replaced.
 *
 * An output borrows its path, and owns its descriptor unless that is standard output. Errors in
 * writing are reported by output_close().
 */
#pragma once

#include "base/io/file.h"

struct output {
    const char *name; /* for messages */
    int fd;
    struct out out;
    char *target;                /* the path to replace at the end; NULL when writing directly */
    char *temporary;             /* the name that the file has until then, if it needs one */
    const char *outer_temporary; /* the `temporary` of an earlier output that is still open */
    bool empties;                /* a file that is written directly is truncated first */
    struct file_tail tail; /* what to cut from such a file on failure; its start is -1 if nothing */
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
 * Checks a path that perfconv chose, and not the user. A symbolic link there could have come with a
 * stranger's recording. So it fails unless the path is absent or is of this `type`, which is
 * S_IFREG or S_IFDIR.
 */
struct error *output_check_chosen_path(const char *path, mode_t type);

/* Whether the output is a regular file, and so cannot end up on the terminal. */
bool output_is_stored(const struct output *output);

struct out *output_begin(struct output *output);

/* Keeps the output if `error` is NULL and all could be written. Returns the first error. */
struct error *output_close(struct output *output, struct error *error);
