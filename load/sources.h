/* Reads the source files that a profile's frames name, for an output that shows their text. */
#pragma once

#include "load/source_paths.h"
#include "profile/profile.h"

#define SOURCE_FILE_LIMIT (4 * MIB)

/*
 * Fills profile->sources, for each file that has a line in some stack. Those with the most weight
 * are read first, until they come to `limit` bytes. Only regular files of text are read, and their
 * lines are left empty unless they are near one in a stack.
 */
void attach_sources(struct profile *profile, const path_map *map, size_t limit);
