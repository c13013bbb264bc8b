/*
 * A session turns inputs into finished profiles: it loads them and their baseline, applies the
 * transforms and gives the categories. It owns what one run shares between profiles, which is the
 * threads, the open symbol files and the rules of the categories. It prints nothing, and reports
 * to a `struct session_sink` instead.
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

/* Must come before any profile that is categorized. Both texts may be NULL, for the defaults. */
struct error *session_read_categories(struct session *session, const char *path, const char *order);

/* How to make a profile of any inputs. A session only reads it. */
struct profile_spec {
    struct load_options load; /* without the pool, the cache and the sinks, which a session adds */
    text_list bases;          /* borrowed */
    struct transforms transforms;
    bool categorizes;
    bool shows_chains;   /* if the event has branch stacks, the transforms apply only to those */
    bool only_describes; /* it is of use even if the input has no samples */
};

/* Hears what happens as a profile is made. All the functions must be set. */
struct session_sink {
    void *context;
    struct progress_sink progress;
    const struct trace_sink *trace; /* gets an Intel PT trace in place of the profile; or NULL */

    /* `position` is among the inputs, or NO_ID for a baseline. */
    void (*input_begins)(void *context, const char *path, u32 position);

    /* The input is the profile's newest. `profile` is NULL if it failed to load. */
    void (*input_ends)(void *context, const struct profile *profile);

    /* The inputs and the baseline are all there. An error ends the work. */
    struct error *(*inputs_loaded)(void *context, const struct profile *profile);

    /* `matched` has a bit for each filter that matched some frame. It is NULL after an error. */
    void (*finished)(void *context, const struct profile *profile, const unsigned *matched);

    /* All that was loaded is discarded, for this reason. */
    void (*starts_again)(void *context, const struct error *reason);
};

/* Each of these initializes the profiles that it is given. The caller deinits them, even after an
 * error. */

/* Merges all the inputs into one profile. */
struct error *session_load(const struct session *session, const struct profile_spec *spec,
                           const struct session_sink *sink, const text_list *paths,
                           struct profile *profile);

/* A second profile of an input, which is made only if that has an Intel PT trace. */
struct trace_profile {
    struct load_plan plan;
    struct trace_limits limits;
    struct profile profile; /* it has no inputs if there was no trace */
};

struct error *session_load_with_trace(const struct session *session,
                                      const struct profile_spec *spec,
                                      const struct session_sink *sink, const char *path,
                                      struct profile *profile, struct trace_profile *of_trace);

/* One of several profiles that are wanted of one input. */
struct wanted_profile {
    const struct profile_spec *spec;
    const struct session_sink *sink; /* hears of its baseline and its transforms */

    struct profile *profile; /* the result, which equal specs share */
    struct error *error;     /* likewise; if it is set, the profile is of no use */
    bool owns_result;
};

/*
 * Makes all of them from as few readings as it can, mostly one. `sink` hears of the input itself.
 * Of those that share a profile, only the first one's sink hears anything. The specs must be
 * alike in every option that two of them have.
 */
void session_load_for_all(const struct session *session, const struct session_sink *sink,
                          const char *path, struct wanted_profile *wanted, size_t count);
void wanted_profiles_deinit(struct wanted_profile *wanted, size_t count);
