/* Explains why an input has no samples. */
#pragma once

#include "profile/profile.h"

/* The cause, a semicolon and a remedy. The caller frees it. */
char *explain_empty_input(const struct profile *profile, const struct input *input);
