/*
 * The table of options. The command line is parsed by it, and --help, the man page and the shell's
 * completions are written from it. In an option's help, braces mark the words that its value may
 * be: "{self} (default) or {total}", "any of {pid, tid or cpu}".
 */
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

struct given_option {
    const struct option *option;
    const char *value;
};

typedef VEC(struct given_option) given_options;

extern const struct option option_table[];
extern const size_t option_count;

/* As against a heading, another spelling or another tool's. */
static inline bool option_is_listed(const struct option *option)
{
    return option->set && option->help;
}

/* An option can have a row for each command, to give each its own help. */
bool is_option_of(const struct command *command, const char *name);
