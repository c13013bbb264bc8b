/* Loads a perf.data: counts its samples, names their raw frames, and merges the result. */
#pragma once

#include "load/options.h"
#include "parser/perfdata/framing/container.h"
#include "parser/source.h"

extern const struct input_format perf_data_format;

/*
 * Loads the first target. It also loads each other target that can share the same counts, and marks
 * it as done. An error applies only to the first target.
 */
struct error *load_recording(struct load_target *targets, size_t count, struct container *container,
                             struct source *source);
