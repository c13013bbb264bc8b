/*
 * The rule of `batch --update`: an input is skipped if neither the options nor any file that its
 * last conversion read, looked for or wrote has changed.
 *
 * A successful conversion leaves a manifest, which lists those files and has one digest of their
 * stamps and of the options. A conversion that depended on something without a trustworthy stamp,
 * such as a pipe or a failed download, leaves no manifest, and so is always repeated.
 */
#pragma once

#include "cli/batch/input_list.h"

#include <sys/stat.h>

#define MANIFEST_FOLDER ".perfconv"

/* A hash of texts and of the stamps of files. */
struct digest {
    u64 value;
    u64 began;           /* by file_clock_now() */
    bool is_incomplete;  /* a dependency could change without changing `value` */
    struct stat ignored; /* the output directory, which is left out of any tree that has it */
};

struct manifest {
    char *path;
    struct digest digest;    /* of the dependencies that are known before converting */
    struct interner watched; /* the paths of the others */
};

/* Makes the output directory, and puts the dependencies of every input in `shared`. */
struct error *manifests_prepare(struct digest *shared, const struct command_line *line);

void manifest_init(struct manifest *manifest, const struct digest *shared,
                   const struct batch_input *input);
void manifest_deinit(struct manifest *manifest);

/* Whether an earlier run's manifest is on disk, and nothing in it has changed. */
bool manifest_is_current(const struct manifest *manifest);

/* Deletes the manifest on disk. Call it before any output is touched. */
struct error *manifest_remove(const struct manifest *manifest);

/* These add dependencies: the paths where symbols were looked for, and an output. */
void manifest_watch_symbols(struct manifest *manifest, const struct profile *profile);
void manifest_watch_output(struct manifest *manifest, const char *path);

/* Writes nothing if the digest is incomplete. */
struct error *manifest_write(const struct manifest *manifest);
