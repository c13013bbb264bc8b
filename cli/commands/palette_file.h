/*
 * The ./palette.map in which `flamegraph --cp` keeps each name's colour from run to run. The caller
 * owns the `color_memory`. Errors name the file.
 */
#pragma once

#include "base/error.h"
#include "exporters/flamegraph/color_memory.h"

/* Fails if palette.map exists and is not a regular file. */
struct error *palette_file_check(void);

/* Adds the file's colours to `memory`. A missing file has none, and a bad line is an error. */
struct error *palette_file_read(struct color_memory *memory);
struct error *palette_file_write(const struct color_memory *memory);
