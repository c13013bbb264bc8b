/*
 * A session turns inputs into finished profiles: it loads them and their baseline, applies the
 * transforms and assigns categories. It owns what the profiles of one run share: the threads, the
 * open symbol files and the category rules. It prints nothing, and reports to a `struct
 * session_sink` instead.
 *
 * If a file is overwritten while it is read, as a deployment may do to a binary, the session starts
 * again, up to twice. It cannot do that when an input is a pipe.
 */
#pragma once

#include "load/load.h"
#include "profile/transform/transform.h"

struct session {
    struct pool *pool;
    struct symbol_cache *cache;    /* NULL if only one input will be loaded, once */
    struct categories *categories; /* NULL until session_read_categories() */
};

void session_init(struct session *session, unsigned threads, bool loads_several);
void session_deinit(struct session *session);

/* Call this before any profile is categorized. Either string may be NULL, for the default. */
struct error *session_read_categories(struct session *session, const char *path, const char *order);

/* How to make a profile of any inputs. A session only reads it. */
struct profile_spec {
    struct load_options load; /* without the pool, the cache and the sinks, which a session adds */
    text_list bases;          /* borrowed */
    struct transforms transforms;
    bool roots_in_ancestry; /* then the transforms choose no root */
    bool categorizes;
    bool shows_chains;   /* if the event has branch stacks, the transforms apply only to those */
    bool only_describes; /* the profile is useful even if the input has no samples */
};

/* Receives events as a profile is made. All the functions must be set. */
struct session_sink {
    void *context;
    struct progress_sink progress;
    const struct trace_sink *trace; /* gets an Intel PT trace in place of the profile; or NULL */

    /* `position` is among the inputs, or NO_ID for a baseline. */
    void (*input_begins)(void *context, const char *path, u32 position);

    /* The input is the profile's newest. `profile` is NULL if it failed to load. */
    void (*input_ends)(void *context, const struct profile *profile);

    /* Called when the inputs and the baseline are loaded. An error stops the work. */
    struct error *(*inputs_loaded)(void *context, const struct profile *profile);

    /* `matched` has a bit for each filter that matched some frame. It is NULL after an error. */
    void (*finished)(void *context, const struct profile *profile, const unsigned *matched);

    /* Called when everything loaded so far is discarded, and loading starts again. */
    void (*starts_again)(void *context, const struct error *reason);
};

/*
 * The session_load functions initialize the profiles that they are given. The caller must deinit
 * those, even after an error.
 */

/* Merges all the inputs into one profile. */
struct error *session_load(const struct session *session, const struct profile_spec *spec,
                           const struct session_sink *sink, const text_list *paths,
                           struct profile *profile);

/* Loads one input, and also makes `of_trace` if it has a trace. */
struct error *session_load_with_trace(const struct session *session,
                                      const struct profile_spec *spec,
                                      const struct session_sink *sink, const char *path,
                                      struct profile *profile, struct trace_profile *of_trace);

/* One of several profiles that are wanted of one input. */
struct wanted_profile {
    const struct profile_spec *spec;
    const struct session_sink *sink; /* for its baseline and its transforms */

    struct profile *profile; /* the result, which equal specs share */
    struct error *error;     /* also shared; if it is set, the profile is unusable */
    bool owns_result;
};

/*
 * Makes all the profiles in as few passes as possible, usually one. `sink` is told about the input
 * itself. Where several entries share a profile, only the first one's sink is called. If two specs
 * both have an option, they must have the same value for it.
 */
void session_load_for_all(const struct session *session, const struct session_sink *sink,
                          const char *path, struct wanted_profile *wanted, size_t count);
void wanted_profiles_deinit(struct wanted_profile *wanted, size_t count);
