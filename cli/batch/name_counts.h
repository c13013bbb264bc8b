/*
 * How many names a profile has in each object. Two conversions of one recording are compared by
 * these, to tell whether the later one has lost names because a binary or a debug file is gone.
 */
#pragma once

#include "base/io/out.h"
#include "profile/profile.h"

struct object_names {
    u64 functions;
    bool has_inlined;
    bool lacks_symbols; /* some frames are unnamed for a cause that another file could remove */
};

/* Zeroed counts are empty. */
struct name_counts {
    u64 recording_id; /* 0 if it is not known */
    u64 samples;      /* that the filters kept */
    bool wants_inlined, is_corrupt;
    struct interner paths;
    VEC(struct object_names) objects; /* by path */

    bool is_of_recording; /* this is not kept in the text */
};

void name_counts_deinit(struct name_counts *counts);

/* Adds a complete profile. The counts are then of the recording that is its first input. */
void name_counts_add(struct name_counts *counts, const struct profile *profile, bool wants_inlined);

/*
 * The path of an object that has lost names, or NULL. Names that are gone only because the options
 * ask for less are not lost.
 */
const char *name_counts_find_loss(const struct name_counts *earlier, const struct name_counts *now);

u64 name_counts_total(const struct name_counts *counts);

void name_counts_write(const struct name_counts *counts, struct out *out);

/* Fills zeroed counts from `text`, which must have a NUL after it. False if it is not sound. */
bool name_counts_read(struct name_counts *counts, struct span text);
