/* Loads a perf.data: counts its samples, names their sites, and merges the result. */
#pragma once

#include "parser/perfdata/container.h"
#include "parser/source.h"
#include "profile/load/load.h"

struct error *load_recording(struct profile *profile, struct container *container,
                             struct source *source, const struct load_options *options);
