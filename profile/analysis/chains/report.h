/* What is found about the chains of one selection. chains.h says what a chain is. */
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
    u32 *groups; /* in order of execution */
    size_t length;
    u64 count, cycles;
};

struct chain_report {
    bool from_call_stacks;
    u64 chains, distinct;
    u64 empty_stacks; /* the samples that had no branches even before filtering */
    struct branch_counts total, application;
    VEC(struct chain_group) groups; /* heaviest first */
    size_t paired;
    struct chain_pair pairs[PAIRED_GROUP_LIMIT][PAIRED_GROUP_LIMIT]; /* by earlier, then later */
    double curve[CURVE_POINTS]; /* the share of the cost in the heaviest N percent of chains */
    VEC(struct frequent_chain) frequent; /* the most frequent first */
};

/* How much detail a report has. */
struct chain_limits {
    size_t paired;   /* groups; at most PAIRED_GROUP_LIMIT */
    size_t frequent; /* chains; at least 1 */
};
