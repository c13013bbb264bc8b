/*
 * Gives frames their new names: the simple ones if those are wanted, and then what each rule of
 * --rename makes of them in turn. Functions of one object that get the same name become one. The
 * renamer borrows all that it is given, and adds the new frames to the profile.
 */
#pragma once

#include "base/error.h"
#include "base/substitution.h"
#include "profile/profile.h"

/* It owns its rules. A zeroed one changes no name. */
struct renaming {
    bool simplifies;
    bool marks_wakers; /* for outputs that would merge a waker's frames with the waiter's by name */
    VEC(struct substitution) rules;
};

void renaming_deinit(struct renaming *renaming);

static inline bool renaming_is_given(const struct renaming *renaming)
{
    return renaming->simplifies || renaming->marks_wakers || renaming->rules.count;
}

struct renamer {
    struct profile *profile;
    const struct renaming *renaming;
    struct new_name *names; /* by function */
    bool has_matched;       /* some rule matched some name */
    struct error *error;    /* the first, from a rule that was too slow; the caller takes it */
};

void renamer_init(struct renamer *renamer, struct profile *profile,
                  const struct renaming *renaming);
void renamer_deinit(struct renamer *renamer);

/* The frame that takes the place of one in a location that is older than the renamer. */
u32 rename_frame(struct renamer *renamer, const struct location *location, size_t index);
