/*
 * Keeps addresses apart only in the functions that will be shown. A trace has a row for every
 * instruction in every stack, and nearly all of those are in other functions.
 */
#pragma once

#include "base/pattern.h"
#include "profile/profile.h"

/*
 * Replaces each location in which no function matches `names` by one that differs from it only in
 * its address and lines, so that such locations merge. NO_ID is left alone.
 */
void narrow_locations(const struct profile *profile, const struct pattern *names, u32 *locations,
                      size_t count);
