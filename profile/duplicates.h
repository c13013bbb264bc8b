/*
 * Finds inputs that come from one recording, whose samples a merge would count twice.
 *
 * Each input has recording ids. The id of a recording, or of any other original input, is a digest
 * of its bytes, so a copy has the same one, compressed or not. A pprof profile that perfconv wrote
 * has the ids of all that went into it, as comments. For one that has no such comments, the
 * evidence is what it says of the recording: the command, the times and the number of samples.
 */
#pragma once

#include "profile/profile.h"

#define RECORDING_ID_PREFIX "recording-id:" /* which begins such a comment */

/* Copies the ids. */
void input_set_recording_ids(struct input *input, const u64 *ids, size_t count);

/* Digests of what an input says of its recording. Either may be 0, which matches nothing. */
struct recording_traits {
    u64 by_samples; /* the same in a copy of the recording */
    u64 by_start;   /* the same under any filter */
};

struct recording_traits recording_traits_of(const struct input *input);

struct duplicate {
    u32 earlier, later; /* inputs */
    bool is_certain;    /* they share an id, and not only their traits */
};

typedef VEC(struct duplicate) duplicate_list;

/*
 * Lists each input that repeats an earlier one. A baseline's inputs are compared only with each
 * other. The caller frees the list.
 */
duplicate_list find_duplicates(const struct profile *profile);
