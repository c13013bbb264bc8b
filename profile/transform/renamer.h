/*
 * Gives frames their simple names, if those are wanted. Functions of one object that get the same
 * name become one. The renamer borrows all that it is given, and adds the new frames to the
 * profile.
 */
#pragma once

#include "profile/profile.h"

/* A zeroed one changes no name. */
struct renaming {
    bool simplifies;
};

static inline bool renaming_is_given(const struct renaming *renaming)
{
    return renaming->simplifies;
}

struct renamer {
    struct profile *profile;
    const struct renaming *renaming;
    struct new_name *names; /* by function */
};

void renamer_init(struct renamer *renamer, struct profile *profile,
                  const struct renaming *renaming);
void renamer_deinit(struct renamer *renamer);

/* The frame that takes the place of one in a location that is older than the renamer. */
u32 rename_frame(struct renamer *renamer, const struct location *location, size_t index);
