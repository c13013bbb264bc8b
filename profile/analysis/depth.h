/*
 * A profile holds stacks as a tree, but some outputs spell out each one. For a recursion with cost
 * at every turn, their size is the square of its depth.
 */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The error for a profile whose stacks would take hours to spell out, or NULL. */
struct error *profile_check_depth(const struct profile *profile);
