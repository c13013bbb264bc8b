/* Explains why an input has no samples. */
#pragma once

#include "profile/profile.h"

/* Returns "CAUSE; REMEDY", which the caller frees. It never fails. */
char *explain_empty_input(const struct profile *profile, const struct input *input);
