/*
 * Rewrites a tree of stacks in other terms, and sorts it. Each value of the source tree, such as a
 * location, is replaced by a run of new values, such as the names of its frames. Paths that then
 * read the same are merged:
 *
 *     1 ─┬─ 2 ── 4       1: main          2: parse, lex       main ── parse ─┬─ emit
 *        └─ 3 ── 5       3: parse         4: read                            └─ lex ── read
 *                        5: emit
 *
 * The result's nodes are numbered depth first, with siblings in order of their values. So it is the
 * same whatever the order of the source's nodes, and a loop over its ids is a walk of the tree.
 * Subtrees are merged in parallel, by sorting the children of each node. Nothing here fails.
 */
#pragma once

#include "base/containers/prefix_tree.h"
#include "base/pool.h"

/* The paths of a source tree that are to be merged. */
struct tree_subset {
    const struct prefix_tree *source; /* borrowed */
    struct subset_link {
        u32 first_child, next_sibling; /* or 0 */
        u32 size : 31;                 /* of its subtree, counting only nodes of the subset */
        u32 is_chosen : 1;
    } * links;    /* by node */
    bool *values; /* by value: whether a node of the subset has it */
    size_t value_count;
};

/* The source's values must be less than `value_count`. The subset starts empty. */
void tree_subset_init(struct tree_subset *subset, const struct prefix_tree *source,
                      size_t value_count);
void tree_subset_deinit(struct tree_subset *subset);

/* Adds the path that ends at this node. */
static inline void tree_subset_choose(struct tree_subset *subset, u32 node)
{
    subset->links[node].is_chosen = true;
}

/* Must be called once, after the last choice. It fills in `values`. */
void tree_subset_finish(struct tree_subset *subset);

/* Makes a finished subset in which every node is chosen. */
void tree_subset_init_whole(struct tree_subset *subset, const struct prefix_tree *source,
                            size_t value_count);

/* The run that replaces each value of a source tree. Every run is empty until it is begun. */
struct value_runs {
    u32 *starts;     /* by source value: an index into `values` */
    u32 root_start;  /* likewise, for a run that comes before every path */
    VEC(u32) values; /* each run ends with NO_ID */
};

void value_runs_init(struct value_runs *runs, size_t value_count);
void value_runs_deinit(struct value_runs *runs);

/* Begins the run of a source value, or for NO_ID that of the root. */
void value_runs_begin(struct value_runs *runs, u32 source_value);

/* Adds to the run that was begun last. */
void value_runs_add(struct value_runs *runs, u32 value);

/* Replaces each value in the runs with its entry in `new_values`. */
void value_runs_renumber(struct value_runs *runs, const u32 *new_values);

struct merged_tree {
    struct prefix_tree tree; /* it has no index, so no child can be looked up or added */
    u32 *node_of;            /* by chosen node of the source: where its path ends */
};

void merged_tree_init(struct merged_tree *merged, const struct tree_subset *subset,
                      const struct value_runs *runs, struct pool *pool);

/* Keeps each value as it is, and so only sorts. */
void merged_tree_init_sorted(struct merged_tree *merged, const struct tree_subset *subset,
                             struct pool *pool);
void merged_tree_deinit(struct merged_tree *merged);

/*
 * For a tree that is numbered depth first: by node, the first id after its subtree. That is its
 * next sibling, if it has one. The caller frees the array.
 */
u32 *tree_subtree_ends(const struct prefix_tree *tree);
