/*
 * Merges a row's heaviest call chains into one tree, and lists its lines in the order of printing.
 * A run of frames without a fork stays at one depth, and direct recursion is one line:
 *
 *     main;walk;walk;visit 6        9  main
 *     main;emit;walk       3        6  ├─ walk ×2
 *                                      │  visit
 *                                   3  └─ emit
 *                                         walk
 *
 * The tree owns its lines, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/callers_callees.h"

struct chain_line {
    u32 row;       /* NO_ID for the chain that ends at the fork above */
    u32 repeats;   /* how many frames in a row it stands for */
    u32 depth;     /* how many forks lie above it; less than HEAVIEST_CHAINS */
    unsigned open; /* bit N is set if a later branch follows at the fork of depth N */
    bool starts_branch;
    struct weight weight; /* of the chains that pass through it */
};

struct chain_tree {
    VEC(struct chain_line) lines;

    /*
     * How many outer frames were left out. All the chains share these start-up frames, and most of
     * what runs below the outermost one passes through them too.
     */
    size_t startup_frames;
};

/* `calls` is the result for `row` in `graph`. The tree keeps the row's caller, if there is one. */
void chain_tree_init(struct chain_tree *tree, const struct stats *stats,
                     const struct callers_callees *graph, const struct row_calls *calls, u32 row);
void chain_tree_deinit(struct chain_tree *tree);
