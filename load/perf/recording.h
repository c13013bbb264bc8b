/* Loads a perf.data: counts its samples, names their raw frames, and merges the result. */
#pragma once

#include "load/load.h"
#include "parser/perfdata/framing/container.h"
#include "parser/source.h"

extern const struct input_format perf_data_format;

/*
 * Loads the first target, and marks as done each other that the same count can serve. An error is
 * the first's alone.
 */
struct error *load_recording(struct load_target *targets, size_t count, struct container *container,
                             struct source *source);
