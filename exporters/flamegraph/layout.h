/*
 * Chooses a flamegraph's boxes and places them, in units of the selected value.
 *
 * A large profile has far more nodes than a file should hold. The widest are drawn in the SVG
 * itself. The next widest are only listed, compactly, for the script to draw when a zoom makes them
 * visible. The rest are left out, which changes no width, since a box is as wide as its total.
 */
#pragma once

#include "exporters/flamegraph/flamegraph.h"

/* For reckoning what fits, where the real width is the window's. */
#define NOMINAL_WIDTH 1200

struct box {
    u32 label; /* NO_ID for the root */
    u32 depth;
    u64 start, value;
    u64 samples;
    i64 change; /* in its own value, from the baseline's */
};

struct layout {
    VEC(struct box) boxes; /* each before those above it, and from left to right */
    u64 extent;            /* the value that the whole width stands for */
    u64 least_drawn;
    u32 drawn_depth; /* of the deepest box that is drawn */
    u64 greatest_change;
    bool is_complete; /* no node is left out */
};

void layout_init(struct layout *layout, const struct call_tree *calls,
                 const struct selection *selection, const struct label_style *style,
                 const struct flamegraph_options *options);
void layout_deinit(struct layout *layout);
