/*
 * The ./palette.map in which `flamegraph --cp` keeps each name's colour from run to run. The caller
 * owns the `palette_map`. Errors name the file.
 */
#pragma once

#include "base/error.h"
#include "exporters/flamegraph/palette_map.h"

/* Fails if palette.map exists and is not a regular file. */
struct error *palette_file_check(void);

/* Adds the file's colours to `map`. A missing file has none, and a bad line is an error. */
struct error *palette_file_read(struct palette_map *map);
struct error *palette_file_write(const struct palette_map *map);
