/* Makes the profile that a request is about: its inputs and its baseline, transformed. */
#pragma once

#include "cli/args/request.h"
#include "cli/terminal/progress.h"

/*
 * What all the loading in one run shares: threads, open symbol files, the progress bar and the
 * categories. It owns them, and must outlast the loading of every request that it equips.
 */
struct workshop {
    struct pool *pool;
    struct symbol_cache *cache;    /* or NULL */
    struct progress *progress;     /* or NULL */
    struct categories *categories; /* once they have been needed */
};

void workshop_init(struct workshop *workshop, const struct request *request, size_t input_count);
void workshop_deinit(struct workshop *workshop);

/* Gets ready for a request, and puts what is shared into its load options. */
struct error *workshop_equip(struct workshop *workshop, struct request *request);

/* Loads all of the request's inputs, and completes the profile. */
struct error *load_profile(struct workshop *workshop, struct profile *profile,
                           const struct request *request);

/* Adds the baseline to inputs that are loaded, and applies the transforms and the categories. */
struct error *complete_profile(const struct workshop *workshop, struct profile *profile,
                               const struct request *request);

/* Whether two parts of a batch would end up with the same profile. */
bool requests_share_profile(const struct request *a, const struct request *b);
