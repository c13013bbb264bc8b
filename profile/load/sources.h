/* Reads the source files that a profile's frames name, for an output that shows their text. */
#pragma once

#include "profile/profile.h"

#define SOURCE_FILE_LIMIT (4 * MIB)

/* Each is "FROM=TO". The first whose FROM is the start of a path, in whole names, changes it. */
typedef VEC(const char *) path_map;

/*
 * Fills profile->sources, for each file that has a line in some stack. Those with the most weight
 * are read first, until they come to `limit` bytes. Only regular files of text are read.
 */
void attach_sources(struct profile *profile, const path_map *map, size_t limit);
