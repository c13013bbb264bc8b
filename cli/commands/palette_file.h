/* The ./palette.map in which `flamegraph --cp` keeps each name's colour from run to run. */
#pragma once

#include "base/error.h"
#include "exporters/flamegraph/color_memory.h"

/* The error if something other than a regular file has its name, or NULL. */
struct error *palette_file_check(void);

/* Adds its colours. A missing file has none; one with a bad line is an error. */
struct error *palette_file_read(struct color_memory *memory);
struct error *palette_file_write(const struct color_memory *memory);
