/*
 * Which file, if any, may be read for a name in a frame. Whoever made the input chose the names,
 * and the text goes into a page that will be passed on. So a file must be named as source code is,
 * and must be vouched for: by debug information, by the user's map, or by lying in the HPCToolkit
 * database itself.
 */
#pragma once

#include "profile/input.h"

/* Each is "FROM=TO". The first whose FROM is the start of a path, in whole names, changes it. */
typedef text_list path_map;

/* Gives a path without links, which the caller frees; or else NULL, and why in `fault`. */
char *source_path_find(const char *name, const struct input *input, const path_map *map,
                       const char **fault);
