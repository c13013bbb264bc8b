/*
 * Warns of inputs that come from the same recording. That changes the result, so -q does not hide
 * the warning.
 */
#pragma once

#include "profile/profile.h"

void warn_duplicate_inputs(const struct profile *profile);
