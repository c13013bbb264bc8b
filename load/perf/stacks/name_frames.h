/*
 * Names last: the distinct sites of all tallies are sorted by object, each object names its own on
 * some thread, and the results become the profile's locations, in an order that is always the same.
 */
#pragma once

#include "load/perf/counting.h"

/*
 * For each tally, the location of each of its sites; NO_ID for a site that is to be left out. The
 * caller frees the arrays, and the array of them.
 */
u32 **name_sites(struct profile *profile, const tally_list *tallies,
                 const struct load_options *options);
