/* Tells which object is the program that a profile is about. Nothing here fails. */
#pragma once

#include "profile/selection.h"

/*
 * The object with the most samples, where any executable comes before any library. A stack counts
 * for its outermost executable, or else for the object of its leaf. `selection` may be NULL, for
 * all events. Returns NO_ID if there are no objects.
 */
u32 profile_main_object(const struct profile *profile, const struct selection *selection);

/* Likewise, by the branches that lead into each object. */
u32 selection_main_object_of_branches(const struct selection *selection);
