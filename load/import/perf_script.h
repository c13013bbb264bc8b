/* Loads the text of `perf script`. One reading of the text can serve any number of profiles. */
#pragma once

#include "load/options.h"
#include "parser/perf_script/script.h"

extern const struct input_format perf_script_format;

/* Makes the reading keep all that a load with `options` needs. */
void perf_script_plan(struct perf_script_options *reading, const struct load_options *options);

/* It keeps no pointer into the script, and fails as load_input() does. */
struct error *load_perf_script(struct profile *profile, const char *name,
                               const struct perf_script *script,
                               const struct load_options *options);
