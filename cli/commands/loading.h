/* Makes the profile that a request is about: its inputs and its baseline, transformed. */
#pragma once

#include "cli/args/request.h"
#include "cli/terminal/progress.h"

/*
 * What all the loading in one run shares: threads, open symbol files, the progress bar and the
 * categories. It owns them, and must outlast the loading of every request that it equips.
 */
struct session {
    struct pool *pool;
    struct symbol_cache *cache;    /* or NULL */
    struct progress *progress;     /* or NULL */
    struct categories *categories; /* once they have been needed */
};

void session_init(struct session *session, const struct request *request, size_t input_count);
void session_deinit(struct session *session);

/* Gets ready for a request, and puts what is shared into its load options. */
struct error *session_equip(struct session *session, struct request *request);

/* Loads all of the request's inputs, and completes the profile. */
struct error *load_profile(struct session *session, struct profile *profile,
                           const struct request *request);

/* Adds the baseline to inputs that are loaded, and applies the transforms and the categories. */
struct error *complete_profile(const struct session *session, struct profile *profile,
                               const struct request *request);

/* Whether two parts of a batch would end up with the same profile. */
bool requests_share_profile(const struct request *a, const struct request *b);
