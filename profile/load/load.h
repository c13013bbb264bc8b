/* Loads an input of any format into a profile. This folder is where records meet symbols. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "profile/load/filter.h"
#include "profile/profile.h"
#include "profile/trace_listener.h"
#include "symbolize/options.h"

struct load_options {
    unsigned details;       /* enum detail */
    unsigned folded_counts; /* on each line of folded text: 1, 2, or 0 to tell from the text */
    struct filter filter;
    struct symbol_options symbols;
    struct pool *pool;

    VEC(const char *) events; /* that --event names; a trace gives stacks only for those in use */
    const struct trace_listener *listener; /* which hears a trace instead, or NULL */
};

/*
 * `path` is a file, a recording's directory, or "-" for standard input; its content tells its
 * format. Damage is no error: what is sound is loaded, and the profile's newest input lists the
 * rest.
 */
struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options);
