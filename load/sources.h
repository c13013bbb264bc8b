/* Reads the source files that a profile's frames name, for an output that shows their text. */
#pragma once

#include "load/source_paths.h"
#include "profile/profile.h"

#define SOURCE_FILE_LIMIT (4 * MIB)

/*
 * Adds to profile->sources each file that has a line in some stack. The files with the most weight
 * are read first, up to a total of `limit` bytes. Only regular text files are read, and a line is
 * left empty unless it is near a line in some stack.
 */
void attach_sources(struct profile *profile, const path_map *map, size_t limit);

/* Adds these files instead, with all their lines. They are read in the order given. */
void attach_whole_sources(struct profile *profile, const path_map *map, size_t limit,
                          const text_id *paths, size_t count);
