/*
 * Keeps a rerun from replacing an output by one with fewer names. Once a binary has been rebuilt,
 * the output of the first conversion may be the only place where its names still are.
 *
 * Beside the manifests, each output has a note of its name counts. That is only a cache. Without
 * it, a pprof profile is read back for its counts, and any other output is compared by its words.
 */
#pragma once

#include "cli/batch/input_list.h"
#include "cli/batch/name_counts.h"

/* What an earlier run has left for one part. */
struct earlier_output {
    char *path;
    bool exists;
    bool has_counts;
    struct name_counts counts;
    bool had_other_options; /* as far as its note tells */
};

struct earlier_outputs {
    const struct batch_input *input;
    const struct batch_commands *batch;
    struct earlier_output *parts;

    /* If an output has no note, its pprof or folded sibling tells which recording it is from. */
    struct name_counts pprof_counts, folded_counts;
};

/* Call this before any output is replaced. */
void earlier_outputs_init(struct earlier_outputs *earlier, const struct batch_input *input,
                          const struct batch_commands *batch, struct pool *pool);
void earlier_outputs_deinit(struct earlier_outputs *earlier);

/* Whether the part's earlier output might have more names. If not, it can simply be replaced. */
bool earlier_output_is_at_risk(const struct earlier_outputs *earlier, size_t part,
                               const struct name_counts *now);

/*
 * Compares an output that is at risk with the new output in `bytes`, which was made from
 * `profile` unless that is NULL. Returns what would lose its names, such as a binary's path, or
 * NULL. The text lasts as long as `now`.
 */
const char *earlier_output_find_loss(const struct earlier_outputs *earlier, size_t part,
                                     const struct name_counts *now, struct span bytes,
                                     const struct profile *profile);

/* Writes the note for a part's new output. */
struct error *earlier_output_note(const struct earlier_outputs *earlier, size_t part,
                                  const struct name_counts *now);
