/*
 * Chooses a flamegraph's boxes and places them, in units of the selected value.
 *
 * A large profile has far more nodes than a file should hold. The widest are drawn in the SVG
 * itself. The next widest are only listed, compactly, for the script to draw when a zoom makes them
 * visible. The rest are left out, which changes no width, since a box is as wide as its total.
 *
 * A stack that only the baseline has would have no width. Such stacks form a second flamegraph, or
 * tower, to the right, with the widths that they had in the baseline.
 */
#pragma once

#include "exporters/flamegraph/options.h"

/* The width in pixels that is assumed when the real width depends on the window. */
#define NOMINAL_WIDTH 1200

enum coloring { COLOR_BY_NAME, COLOR_BY_STATE, COLOR_BY_CHANGE, COLOR_BY_RATIO };

static inline enum coloring coloring_of(const struct selection *selection,
                                        const struct name_style *style)
{
    return selection->divisor    ? COLOR_BY_RATIO
           : selection->baseline ? COLOR_BY_CHANGE
           : style->states       ? COLOR_BY_STATE
                                 : COLOR_BY_NAME;
}

/* The selection whose values are the widths. */
static inline const struct selection *widths_of(const struct selection *selection)
{
    return selection->divisor ? selection->divisor : selection;
}

struct box {
    u32 name_id; /* an index into the call tree's node_names; NO_ID for a tower's root */
    u32 depth;
    u64 start, value;
    u64 samples;
    i64 change; /* from the baseline; in the second tower, 0 if the frame still exists */
    i64 self_change, total_change; /* `change` is one of these two */
    double ratio;                  /* of the total costs */
    float certainty; /* 1 if `change` is beyond sampling noise, and down to 0 within it */
    u8 state_percents[STATE_COUNT]; /* how its total divides among the thread states */
    u8 main_state;                  /* the state that has the most of it */
    bool is_vanished;
};

struct layout {
    VEC(struct box) boxes; /* parents before children, and from left to right */
    u64 whole;             /* the value that counts as 100% */
    u64 extent;            /* the value that the picture's full width stands for */
    u64 baseline_whole;    /* as scaled; changes are shares of it */
    u64 least_drawn;
    u32 drawn_depth;       /* of the deepest box that is drawn */
    u64 greatest_change;   /* in the first tower */
    struct weight *widths; /* by node of the call tree, in the first tower */
    bool is_complete;      /* no node is left out */
};

void layout_init(struct layout *layout, const struct call_tree *calls,
                 const struct selection *selection, const struct name_style *style,
                 const struct flamegraph_options *options);
void layout_deinit(struct layout *layout);
