/* Loads an input of any format into a profile. This folder is where records meet symbols. */
#pragma once

#include "load/options.h"

/*
 * `path` is a file, a recording's directory, or "-" for standard input. The format is detected from
 * the content. Corruption is not an error: the valid parts are loaded, and the profile's newest
 * input lists the rest. After an error the profile is unusable.
 */
struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options);

/*
 * Gives each target exactly what load_input() would, usually in one pass. Their options may differ
 * in `plan`, `events`, and the symbols' `inlines` and `lines`. The input is read again only for an
 * HPCToolkit database, or for targets that need a trace or branch stacks counted differently. Put
 * the targets that need no branches first.
 */
void load_input_for_all(struct load_target *targets, size_t count, const char *path);
