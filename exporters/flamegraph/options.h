/* The options of a flamegraph: its text, sizes and colours. */
#pragma once

#include "exporters/flamegraph/palette.h"
#include "exporters/flamegraph/palette_map.h"
#include "profile/analysis/stats/group_tree.h"

/* Strings are borrowed. NULL and 0 mean the default. */
struct flamegraph_options {
    const char *title, *subtitle, *notes;
    const char *count_name, *name_type;
    const char *font;
    double font_size;
    double font_width; /* an average character's width, as a fraction of font_size */
    double width;      /* in pixels; the default is the window's width */
    double frame_height;

    bool has_min_width, min_width_is_percent;
    double min_width;
    double total;  /* the value that the whole width stands for */
    double factor; /* values are multiplied by this for display */
    bool inverted, negate;
    enum cost_kind change; /* the cost whose change the colours show, given a baseline */

    const struct palette *palette;
    struct background background;
    struct palette_map *palette_map; /* optional; the exporter reads it and adds to it */
};
