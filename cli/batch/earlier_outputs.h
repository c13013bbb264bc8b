/*
 * Keeps a rerun from losing names. Once a binary has been rebuilt, the output of the first
 * conversion may be the only place where its names still are.
 *
 * Beside the manifests, each output has a note of its name counts, and is not replaced by one with
 * fewer names. Nothing is known about an output without a note, so it is renamed to a backup unless
 * the new output is the same. All this applies only to recordings, since any other input has its
 * names in it.
 */
#pragma once

#include "cli/batch/input_list.h"
#include "cli/batch/name_counts.h"

/* What an earlier run has left at the path of an output. */
struct earlier_output {
    char *path;
    bool exists;
    bool has_note;
    struct name_counts counts; /* from the note */
    bool had_other_options;    /* as far as the note tells */
};

void earlier_output_init(struct earlier_output *output, const struct batch_input *input,
                         const struct options *part, const struct batch_commands *batch);
void earlier_output_deinit(struct earlier_output *output);

/*
 * What would lose its names if the output were replaced, such as a binary's path; or NULL. The text
 * lasts as long as `now`.
 */
const char *earlier_output_find_loss(const struct earlier_output *output,
                                     const struct name_counts *now);

/* Whether the file has exactly these bytes. False if it cannot be read. */
bool earlier_output_equals(const struct earlier_output *output, struct span bytes);

/* Renames the file to PATH.~N~, with the first N that is free. The caller frees `*backup`. */
struct error *earlier_output_back_up(const struct earlier_output *output, char **backup);

/* Writes the note for the new output that has taken its place. */
struct error *earlier_output_note(const struct earlier_output *output,
                                  const struct batch_commands *batch,
                                  const struct name_counts *now);
