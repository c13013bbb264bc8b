/*
 * Decides which file, if any, may be read for the source path of a frame. The input's author chose
 * the paths, and the text goes into a report that will be shared. A file must therefore have the
 * name of a source file, and its path must be trusted. A path is trusted if it comes from debug
 * information or the user's path map, or lies within the HPCToolkit database itself.
 */
#pragma once

#include "profile/input.h"

/* Each rule is "FROM=TO". The first whose FROM matches a path's leading components is applied. */
typedef text_list path_map;

/* Returns the real path, which the caller frees. Otherwise returns NULL, and sets `reason`. */
char *source_path_find(const char *name, const struct input *input, const path_map *map,
                       const char **reason);
