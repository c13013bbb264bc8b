/*
 * Turns part of a trace's call tree into stacks and rows, on any thread.
 *
 * There can be tens of millions, so none is hashed. Several nodes of the tree may become one stack,
 * as when two threads ran the same code. All those nodes are visited together, and their entries
 * are summed in an array indexed by location. So each stack and row is complete when it is made.
 */
#pragma once

#include "load/pt/count/leaves.h"
#include "load/pt/count/tree.h"
#include "profile/profile.h"

/* Which counts go into a profile, and under which of its ids. The arrays are borrowed. */
struct trace_translation {
    const u32 *locations;        /* indexed by raw frame */
    struct row_key *sample_keys; /* indexed by sample key; the merge overwrites their `event` */
    u32 events[TRACE_EVENTS];    /* NO_ID for an event that the trace lacks */
    bool wanted[TRACE_EVENTS];   /* an event that is not wanted gets a total but no rows */

    bool has_timeline, has_edges, has_compact_rows;
    bool drops_callers;
    bool keeps_counts; /* for another profile; otherwise they are freed */
};

static inline struct weight trace_weight(const struct profile *profile, u32 event, u64 value)
{
    return (struct weight){profile->events.items[event].counts_samples ? value : 0, value};
}

/* What all builders share. Nothing may change the profile while they run. */
struct row_source {
    const struct profile *profile;
    const struct trace_tree *tree;
    const struct leaves *leaves;
    const struct trace_translation *to;
    size_t old_stack_count; /* the profile had these before the trace, and has indexed them */
};

/* A zeroed builder that has a `source` is ready, and has nothing to visit. */
struct row_builder {
    const struct row_source *source;

    /* The result. Until it is moved, the new stacks are numbered as if they came next. */
    VEC(struct tree_node) stacks;
    VEC(struct row) rows;
    VEC(struct compact_row) compact_rows;

    VEC(struct planned_visit) visits;
    VEC(struct visited_node) nodes;

    /* These describe the current visit. */
    u32 stack;
    u32 *child_of; /* by location: an index in `children` plus one, or 0 */
    VEC(struct visited_child) children;
    VEC(u32) counted;
    VEC(struct found_node) found;
};

void row_builder_deinit(struct row_builder *builder);

/* Gives the builder the whole tree to visit. */
void row_builder_plan_root(struct row_builder *builder);

/* Gives a builder that has nothing to visit half of what another has. */
void row_builder_take_half(struct row_builder *idle, struct row_builder *busy);

/* Visits stacks until it has about `limit` new stacks and rows. */
void row_builder_run(struct row_builder *builder, size_t limit);

/* Where a builder's result goes in the profile's lists. */
struct row_places {
    u32 first_new; /* the builder numbered its stacks from here on */
    u32 first_stack;
    size_t first_row, first_compact_row;
};

/* Moves the result to its places, which must have been made for it. */
void row_builder_move(struct row_builder *builder, struct profile *profile,
                      struct row_places places);
