/*
 * How categories, or functions, share a profile's chains and follow one another in them.
 *
 * A chain is one sample's branch stack, and an entry belongs to the function that it branches from.
 * Without branch stacks, a chain is a call stack from the root out, an entry is a frame, and the
 * cost of a sample is its leaf's.
 */
#pragma once

#include "profile/selection.h"

/* Pairs are counted among this many groups, the heaviest, since their number is its square. */
#define PAIRED_GROUP_LIMIT 64
#define CURVE_POINTS 101

struct chain_group {
    text_id name;
    text_id category; /* NO_ID if its functions are in several */
    bool is_unmatched;
    struct branch_counts counts; /* `cycles` is the cost, in whatever unit */
    u64 containing, ending;      /* chains */
};

/* The chains in which one group is followed, at any distance, by another. */
struct chain_pair {
    u64 chains;
    u64 distances; /* the sum of each chain's least */
};

struct frequent_chain {
    const u32 *groups; /* in order of execution */
    size_t length;
    u64 count, cycles;
};

struct chain_report {
    bool from_call_stacks;
    u64 chains;
    u64 empty_stacks; /* the samples that had no branches, whatever the filters on names */
    struct branch_counts total, application;
    VEC(struct chain_group) groups; /* heaviest first */
    size_t paired;
    struct chain_pair pairs[PAIRED_GROUP_LIMIT][PAIRED_GROUP_LIMIT]; /* by earlier, then later */
    double curve[CURVE_POINTS]; /* the share of the cost in the heaviest N percent of chains */
    VEC(struct frequent_chain) frequent; /* the most frequent first */
    struct interner sequences;
};

/* The profile needs its categories, and the edges and chains of its branch stacks. */
struct chain_report *chain_report_create(const struct selection *selection, bool by_function);
void chain_report_destroy(struct chain_report *report);

/* Whether there were branch stacks, and the filters have left nothing of them. */
bool selection_lost_all_chains(const struct selection *selection);
