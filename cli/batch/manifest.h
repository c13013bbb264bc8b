/*
 * Tells whether converting an input again would change anything.
 *
 * Each input that converts without a fault leaves a manifest: a list of paths, and one digest of
 * the options, the program, the input, and the files at those paths. They are its outputs and every
 * place where symbols were looked for, in vain too. It is up to date while the digest comes out the
 * same. In any doubt there is no manifest.
 */
#pragma once

#include "cli/batch/input_list.h"
#include "cli/batch/name_counts.h"

#include <sys/stat.h>

#define MANIFEST_FOLDER ".perfconv"

/* A hash of texts and of the stamps of files. */
struct digest {
    u64 value;
    u64 began;           /* by file_clock_now() */
    bool is_unsure;      /* something in it could change and leave it as it is */
    struct stat ignored; /* the output directory, wherever it turns up */
};

struct manifest {
    char *path;
    struct digest premises; /* all that is known before converting */
    struct interner watched;
    struct name_counts report_names; /* of the profiles that a report has loaded for itself */
};

/* Makes the directories. `shared` gets what all the inputs' manifests depend on. */
struct error *manifests_prepare(struct digest *shared, const struct command_line *line);

void manifest_init(struct manifest *manifest, const struct digest *shared,
                   const struct batch_input *input);
void manifest_deinit(struct manifest *manifest);

/* Whether the one from an earlier run still holds. */
bool manifest_holds(const struct manifest *manifest);

/* Comes before any output is touched. */
struct error *manifest_withdraw(const struct manifest *manifest);

void manifest_watch_symbols(struct manifest *manifest, const struct profile *profile);
void manifest_watch_output(struct manifest *manifest, const char *path);
struct error *manifest_write(const struct manifest *manifest);
