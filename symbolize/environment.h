/*
 * What the search for an object's files and symbols needs besides the object: the user's options,
 * facts about the recording and about this host, and the indexes that all objects share.
 *
 * The symbolizer owns the environment and everything that it points to. The modules beneath the
 * symbolizer get a const pointer to it, so they cannot reach the tasks or the list of objects.
 */
#pragma once

#include "base/text.h"
#include "symbolize/options.h"

#include <sys/utsname.h>

struct symbol_env {
    const struct symbol_options *options;
    struct utsname host; /* the machine that perfconv is running on */

    /* Facts about the recording. They change only while no lookup is running. */
    const struct recording_host *origin;
    VEC(struct path_facts) by_path; /* indexed by an object's path_id */
    struct object *kernel;          /* the kernel whose modules were recorded */
    bool has_32_bit_process;
    bool has_all_samples; /* set by the caller once every sample has been counted */

    /* Each of these has its own lock. */
    struct kernel_symbols *kernel_symbols;
    struct search_index *search_index;
    struct debuginfod *debuginfod;
};

/* Returns false only if the recording names a host other than this one. */
static inline bool env_may_be_recorded_host(const struct symbol_env *env)
{
    return !env->origin->hostname || text_equal(env->origin->hostname, env->host.nodename);
}
