/* One row of the table of options, and the type of the function that stores its value. */
#pragma once

#include "cli/options.h"

struct option;

/* Stores an option's value, which is NULL if it takes none. Returns NULL, or what it should be. */
typedef const char *option_setter(struct options *options, const struct option *option,
                                  const char *value);

struct option {
    const char *name; /* without its dashes; NULL in a heading */
    char letter;
    const char *value_name; /* NULL if it takes no value */
    unsigned commands;      /* a bit for each */
    option_setter *set;     /* NULL if it is another tool's, and `help` says what to do instead */
    size_t field;           /* in the options, for the setters that serve several options */
    const char *help;       /* NULL if it is only another spelling */
};
