/* One input of a batch: loads it once, and has each part write its output. */
#pragma once

#include "cli/batch/manifest.h"
#include "cli/terminal/progress.h"

/* What all the jobs of a batch share. */
struct batch_context {
    const struct command_line *line;
    struct input_list input_list;
    struct session session;
    struct progress *progress; /* or NULL */
};

/*
 * Prints whatever goes wrong. Writes the manifest only if all is well. Sets `is_all_kept` if every
 * earlier output was kept because it has more names than the new one.
 */
enum exit_status convert_batch_input(const struct batch_context *batch,
                                     const struct batch_input *input, struct manifest *manifest,
                                     bool *is_all_kept);
