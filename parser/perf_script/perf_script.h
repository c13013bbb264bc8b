/*
 * The text that `perf script` prints, with any choice of fields that has a thread and a symbol.
 *
 * The text is streamed, and samples of the same thread and stack are added up as they come. So
 * memory follows the distinct stacks, unless the options ask for each sample. A line that is not
 * understood is listed and left out.
 */
#pragma once

#include "parser/perf_script/script.h"

/* Whether these first bytes of a file are such text. They are not if they are folded stacks. */
bool perf_script_recognises(struct span start);

/* Reads the rest of a source that has already given `start`. Needs deinit even after a failure. */
struct error *perf_script_read(struct perf_script *script, struct source *source, struct span start,
                               const struct perf_script_options *options);
