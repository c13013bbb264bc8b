/* One row of the table of options, and the type of the function that stores its value. */
#pragma once

#include "cli/options.h"

struct option;

/*
 * Stores an option's value, which is NULL if the option takes none. Returns NULL on success, or
 * else a static description of the values that it takes.
 */
typedef const char *option_setter(struct options *options, const struct option *option,
                                  const char *value);

struct option {
    const char *name; /* without its dashes; NULL in a heading */
    char letter;
    const char *value_name; /* NULL if it takes no value */
    unsigned commands;      /* a bit for each command that takes it */
    option_setter *set; /* NULL for another tool's option; `help` then says what to do instead */
    size_t field;       /* an offset in `struct options`, for setters that several share */
    const char *help;   /* NULL for an alias */
};
