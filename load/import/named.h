/*
 * Loads the formats whose frames have their names already. Each loader is given the content of its
 * file, and keeps no pointer into it. They fail as load_input() does.
 */
#pragma once

#include "load/options.h"
#include "parser/folded/folded.h"

extern const struct input_format folded_format, pprof_format;

struct error *load_folded(struct profile *profile, const char *name, const struct folded *folded,
                          const struct load_options *options);
struct error *load_pprof(struct profile *profile, const char *name, struct span bytes,
                         const struct load_options *options);

/* The rest is shared by those loaders. */

/* The error for a file that is in none of the formats. */
struct error *foreign_file_error(const char *name);

/* Marks a location as unnamed or truncated if its outermost frame's name says that it is. */
void recognise_cause(struct location *location, const char *name);

/*
 * Lines up an event that came in units of 10 to the minus `decimals` with the profile's. Gives the
 * factor for the input's values.
 */
struct error *align_decimals(struct profile *profile, u32 event, u32 decimals, u64 *factor);
