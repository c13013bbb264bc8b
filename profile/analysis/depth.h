/*
 * Guards against outputs that would be too large. A profile holds stacks as a tree, but some
 * outputs write each stack in full. For a recursion with cost at every level, their size is
 * quadratic in its depth.
 */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Fails if the profile's stacks would take hours to write in full. */
struct error *profile_check_depth(const struct profile *profile);
