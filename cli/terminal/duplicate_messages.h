/* Warns of inputs that come from one recording. That changes the result, so -q does not hide it. */
#pragma once

#include "profile/profile.h"

void log_about_duplicates(const struct profile *profile);
