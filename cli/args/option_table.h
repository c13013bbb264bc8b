/*
 * The table of options. The command line is parsed by it, and --help, the man page and the shell's
 * completions are written from it. In an option's help, braces mark the words that its value may
 * be: "{self} (default) or {total}", "any of {pid, tid or cpu}".
 *
 * The table is static, and nothing here fails.
 */
#pragma once

#include "cli/args/option.h"

struct given_option {
    const struct option *option;
    const char *value;
};

typedef VEC(struct given_option) given_options;

extern const struct option option_table[];
extern const size_t option_count;

/* False for a heading, an alias, or an option of another tool that is refused. */
static inline bool option_is_listed(const struct option *option)
{
    return option->set && option->help;
}

/*
 * Whether the command takes this option. It goes by name, since an option can have a row for each
 * command, with different help.
 */
bool is_option_of(const struct command *command, const char *name);
