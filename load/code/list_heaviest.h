/* Disassembles a profile's heaviest functions, for an output that has every event but little room.
 */
#pragma once

#include "load/code/list_code.h"

struct listing_limits {
    size_t functions;    /* the events take turns to choose them */
    size_t instructions; /* a symbol that does not fit has a fault instead */
};

/*
 * Fills in an empty listing with the real functions that have the most self cost. It adds to the
 * profile as list_code() does, and lists nothing if the profile has no addresses.
 */
void list_heaviest_code(struct code_listing *listing, struct profile *profile,
                        const struct kept_code *kept, struct listing_limits limits);
