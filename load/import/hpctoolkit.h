/* Loads the experiment.xml of an HPCToolkit database. */
#pragma once

#include "load/options.h"
#include "parser/source.h"

extern const struct input_format hpctoolkit_format;

/* `start` has been read from `source` already. `directory` holds the file, and may be NULL. */
struct error *load_hpctoolkit(struct profile *profile, struct source *source, struct span start,
                              const char *directory, const struct load_options *options);

/* The error for a file that is HPCToolkit's, and is `what`. */
struct error *hpctoolkit_unsupported(const char *name, const char *what);
