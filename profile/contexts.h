/* Adds contexts to a profile, orders them, and tells which labels its inputs have. */
#pragma once

#include "base/error.h"
#include "base/io/out.h"
#include "profile/profile.h"

/* A context of the newest input, with those of the labels that the plan asks for. */
u32 profile_add_context(struct profile *profile, const raw_label_list *labels,
                        const struct load_plan *plan);

/*
 * Notes that the newest input has labels with this key, whether or not they are stored. With a
 * `remedy`, notes instead that it lacks them, and why. The remedy must be a constant.
 */
void profile_declare_label(struct profile *profile, const char *key, const char *remedy);

/* The id of a key that some input declares, or that every profile knows. Otherwise NO_ID. */
text_id profile_find_label_key(const struct profile *profile, const char *key);

/*
 * Fails if no input has this label, or if a recording was made without it. `own_words` lists what
 * the option takes besides labels, in case the key is a slip for one of them. It may be NULL.
 */
struct error *profile_check_label(const struct profile *profile, const char *key,
                                  const char *option, const char *own_words);

/* Orders contexts by input, thread name, pid, tid and CPU, and then by their other labels. */
int profile_compare_contexts(const struct profile *profile, const struct context *a,
                             const struct context *b);

/* The same for two ids, as sorted_ids() and rank_ids() call it. */
int profile_compare_context_ids(const void *a, const void *b, void *profile);

/* The contexts of a profile, merged wherever they agree in some labels. */
struct context_groups {
    TABLE(struct context) list; /* with only those labels */
    u32 *group_of;              /* by the profile's context */
    struct interner label_sets;
};

/* Unless `by_input` is set, contexts of different inputs merge too, and `input` is then 0. */
void context_groups_init(struct context_groups *groups, const struct profile *profile,
                         const text_id *keys, size_t key_count, bool by_input);
void context_groups_deinit(struct context_groups *groups);
