/* The table of options, from which the command line is parsed and the help is written. */
#pragma once

#include "cli/request.h"

struct option;

/* Stores an option's value, which is NULL if it takes none. Returns NULL, or what it should be. */
typedef const char *option_setter(struct request *request, const struct option *option,
                                  const char *value);

struct option {
    const char *name; /* without its dashes; NULL in a heading */
    char letter;
    const char *value_name; /* NULL if it takes no value */
    unsigned commands;      /* a bit for each */
    option_setter *set;     /* NULL if it is another tool's, and `help` says what to do instead */
    size_t field;           /* in the request, for the setters that serve several options */
    const char *help;       /* NULL if it is only another spelling */
};

struct given_option {
    const struct option *option;
    const char *value;
};

typedef VEC(struct given_option) given_options;

extern const struct option options[];
extern const size_t option_count;

/* An option can have a row for each command, to give each its own help. */
bool is_option_of(const struct command *command, const char *name);
