/* Gives each function of a profile its category. */
#pragma once

#include "parser/categories.h"
#include "profile/profile.h"

/* Call it once all inputs are loaded, and again if functions are added. */
void categorize(struct profile *profile, const struct categories *categories);
