/* --root ancestry: hangs each stack from its process, and that from its parent, and so on. */
#pragma once

#include "profile/profile.h"

/* The label's text has the names of the processes, the oldest first, with this between them. */
#define ANCESTRY_KEY "ancestry"
#define ANCESTRY_SEPARATOR ';'

/* Call this after the other transforms, which are not to see these frames. */
void profile_root_in_ancestry(struct profile *profile);
