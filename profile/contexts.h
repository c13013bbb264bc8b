/*
 * Adds contexts to a profile, orders them, and tells which labels its inputs have. The profile owns
 * the contexts. Only profile_check_label() can fail.
 */
#pragma once

#include "base/error.h"
#include "base/io/out.h"
#include "profile/derived_events.h"
#include "profile/profile.h"

/* Interns a context of the newest input, keeping only the labels that the plan asks for. */
u32 profile_add_context(struct profile *profile, const raw_label_list *labels,
                        const struct load_plan *plan);

/*
 * Notes that the newest input has labels with this key, whether or not they are stored. With a
 * `remedy`, notes instead that the input lacks the label, and how to record it. The remedy must be
 * a static string.
 */
void profile_declare_label(struct profile *profile, const char *key, const char *remedy);

/* The same for the field of a tracepoint. Messages name it only if it `is_listed`. */
void profile_declare_field(struct profile *profile, const char *key, bool is_listed);

/* Whether the newest input has declared this key: at all, and other than as a field. */
bool profile_has_label(struct profile *profile, const char *key);
bool profile_has_own_label(struct profile *profile, const char *key);

/* The id of a key that some input declares, or that every profile knows. Otherwise NO_ID. */
text_id profile_find_label_key(const struct profile *profile, const char *key);

/*
 * Fails if no input has this label, or if a recording was made without it. `keywords` lists what
 * the option takes besides labels, in case the user mistyped one of those. It may be NULL.
 */
struct error *profile_check_label(const struct profile *profile, const char *key,
                                  const char *option, const char *keywords);

/* By context: its label `state`, or STATE_COUNT if it has none. The caller frees the array. */
enum thread_state *profile_context_states(const struct profile *profile);

/* Orders contexts by input, thread name, pid, tid and CPU, and then by their other labels. */
int profile_compare_contexts(const struct profile *profile, const struct context *a,
                             const struct context *b);

/* The ids of all contexts in that order, and each context's place in it. The caller frees them. */
u32 *profile_sort_contexts(const struct profile *profile);
u32 *profile_rank_contexts(const struct profile *profile);

/* A profile's contexts, grouped by the values of some labels. */
struct context_groups {
    TABLE(struct context) list; /* a context for each group, with only those labels */
    u32 *group_of;              /* by context id: an index into `list` */
    struct interner label_sets;
};

/* Unless `by_input` is set, contexts of different inputs merge too, and `input` is then 0. */
void context_groups_init(struct context_groups *groups, const struct profile *profile,
                         const text_id *keys, size_t key_count, bool by_input);
void context_groups_deinit(struct context_groups *groups);
