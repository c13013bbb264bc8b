/*
 * Warns of inputs that come from the same recording. That changes the result, so -q does not hide
 * the warning.
 */
#pragma once

#include "profile/profile.h"

void log_about_duplicates(const struct profile *profile);
