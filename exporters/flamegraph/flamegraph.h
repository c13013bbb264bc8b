/* An interactive flamegraph in one SVG file, which can also be read with scripts turned off. */
#pragma once

#include "exporters/flamegraph/color_memory.h"
#include "exporters/flamegraph/palette.h"
#include "profile/analysis/stats/group_tree.h"

/* Strings are borrowed. NULL and 0 mean the default. */
struct flamegraph_options {
    const char *title, *subtitle, *notes;
    const char *count_name, *name_type;
    const char *font;
    double font_size;
    double font_width; /* of an average character, as a part of the font's size */
    double width;      /* in pixels; by default that of the window */
    double frame_height;

    bool has_min_width, min_width_is_percent;
    double min_width;
    double total;  /* the value that the whole width stands for */
    double factor; /* by which values are multiplied for show */
    bool inverted, negate;
    enum cost_kind change; /* that colours show, where there is a baseline */

    const struct palette *palette;
    struct background background;
    struct color_memory *color_memory; /* is read and added to */
};

/*
 * With a divisor in the selection, widths are the divisor's and colours show the ratio. Otherwise,
 * with a baseline, they show the change.
 */
void export_flamegraph(struct out *out, const struct selection *selection,
                       const struct name_style *style, const struct flamegraph_options *options);
