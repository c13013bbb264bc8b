/*
 * The analysis behind `perfconv chains`: how the cost divides among categories or functions, and in
 * which order they follow one another.
 *
 * In this module a chain is a branch chain, which is one sample's branch stack. An entry belongs to
 * the function that it branches from. If there are no branch stacks, call chains are used instead.
 * An entry is then a frame, from the root outwards, and the leaf bears the sample's cost.
 *
 * The caller destroys the report. Nothing here fails.
 */
#pragma once

#include "profile/selection.h"

/*
 * Pairs are counted only among this many of the heaviest groups, since their number is quadratic.
 */
#define PAIRED_GROUP_LIMIT 64
#define CURVE_POINTS 101

/* A category or a function. */
struct chain_group {
    text_id name;
    text_id category; /* NO_ID if its functions are in several */
    bool is_unmatched;
    struct branch_counts counts; /* for call chains, `cycles` is in the event's unit */
    u64 containing, ending;      /* how many chains contain it, and how many end in it */
};

/* The chains in which one group is followed, at any distance, by another. */
struct chain_pair {
    u64 chains;
    u64 distances; /* the sum, over those chains, of the shortest distance in each */
};

struct frequent_chain {
    const u32 *groups; /* in order of execution */
    size_t length;
    u64 count, cycles;
};

struct chain_report {
    bool from_call_stacks;
    u64 chains;
    u64 empty_stacks; /* the samples that had no branches even before filtering */
    struct branch_counts total, application;
    VEC(struct chain_group) groups; /* heaviest first */
    size_t paired;
    struct chain_pair pairs[PAIRED_GROUP_LIMIT][PAIRED_GROUP_LIMIT]; /* by earlier, then later */
    double curve[CURVE_POINTS]; /* the share of the cost in the heaviest N percent of chains */
    VEC(struct frequent_chain) frequent; /* the most frequent first */
    struct interner sequences;
};

/* The profile must be categorized, and loaded with branch edges and branch chains. */
struct chain_report *chain_report_create(const struct selection *selection, bool by_function);
void chain_report_destroy(struct chain_report *report);

/* Whether there were branch stacks, and the filters have left nothing of them. */
bool selection_lost_all_chains(const struct selection *selection);
