/*
 * Finds inputs that come from one recording, whose samples a merge would count twice.
 *
 * Each input has recording ids. The id of a recording, or of any other original input, is a digest
 * of its bytes, so a copy has the same one, compressed or not. A pprof profile that perfconv wrote
 * lists the ids of all its inputs in its comments. A pprof profile without such comments is matched
 * by its metadata instead: the command line, the times and the number of samples. Nothing here
 * fails.
 */
#pragma once

#include "profile/profile.h"

#define RECORDING_ID_PREFIX "recording-id:" /* the start of such a pprof comment */

/* Copies the ids. */
void input_set_recording_ids(struct input *input, const u64 *ids, size_t count);

struct duplicate {
    u32 earlier, later; /* inputs */
    bool is_certain;    /* they share a recording id, and not only metadata */
};

typedef VEC(struct duplicate) duplicate_list;

/*
 * Lists each input that repeats an earlier one. A baseline's inputs are compared only with each
 * other. The caller frees the list.
 */
duplicate_list find_duplicates(const struct profile *profile);
