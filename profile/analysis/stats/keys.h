/*
 * The keys of --by, by which costs are grouped. A zeroed `struct stats_keys` has none. It owns its
 * label names and its pattern. Only stats_keys_check() returns an error.
 */
#pragma once

#include "base/pattern.h"
#include "profile/contexts.h"

enum stats_key {
    KEY_FUNCTION,
    KEY_OBJECT,
    KEY_FILE,
    KEY_LINE,
    KEY_ADDRESS,
    KEY_CATEGORY,
    KEY_INPUT,
    KEY_LABEL, /* any other name is taken for the key of a label */
    KEY_COUNT
};

struct stats_keys {
    enum stats_key list[GROUPED_KEY_LIMIT];
    char *labels[GROUPED_KEY_LIMIT]; /* for each KEY_LABEL in the list, its key; otherwise NULL */
    size_t count;

    /*
     * These limit which rows are listed. Unlisted frames still appear as callers and in call
     * chains.
     */
    struct pattern functions; /* if given, list only those whose function's name matches */
    bool only_unmatched;      /* list only functions that no category matched */
    bool only_code;           /* list neither roots, nor [truncated], nor [skipped] */
};

void stats_keys_deinit(struct stats_keys *keys);

/* Adds a key by its name. False if it is there already, or if there is no room. */
bool stats_keys_add(struct stats_keys *keys, const char *name);
void stats_keys_clear(struct stats_keys *keys);

/* The name of the key at a position in the list. */
const char *stats_keys_name(const struct stats_keys *keys, size_t position);

bool stats_key_is_of_frames(enum stats_key key);
bool stats_keys_have(const struct stats_keys *keys, enum stats_key key);
bool stats_keys_have_label(const struct stats_keys *keys, const char *label);

/* Whether any key tells frames apart, so that rows form call chains. */
bool stats_keys_see_frames(const struct stats_keys *keys);

/* Whether rows are whole functions, which have callers and callees. */
bool stats_keys_see_functions(const struct stats_keys *keys);

/* Adds what these keys need to a plan. */
void stats_keys_plan(const struct stats_keys *keys, struct load_plan *plan);

/*
 * Fails if a key is a label that no input has. The message lists the built-in keys that have a bit
 * in `accepted`, or all of them if that is 0.
 */
struct error *stats_keys_check(const struct stats_keys *keys, unsigned accepted,
                               const struct profile *profile);

/* Merges the contexts that the keys do not tell apart. */
void stats_keys_group_contexts(const struct stats_keys *keys, const struct profile *profile,
                               struct context_groups *groups);
