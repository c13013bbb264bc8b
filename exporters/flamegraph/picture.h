/* What the parts of the flamegraph exporter share: the boxes, and how they are worded. */
#pragma once

#include "exporters/common/svg.h"
#include "exporters/flamegraph/layout.h"

#define ROOT_NAME "all"
#define VANISHED_NAME "vanished"

struct picture {
    struct out *out;
    const struct selection *selection;
    const struct selection *widths; /* that, or its divisor */
    enum coloring coloring;
    struct name_style style;
    struct flamegraph_options options; /* with the defaults filled in */
    struct call_tree calls;
    struct layout layout;
    u32 *node_name_colors; /* NO_ID until needed */

    VEC(text_id) categories; /* those in the picture, by name */

    double scale;     /* from a value to the number that is shown */
    const char *noun; /* for that number; NULL if it is nanoseconds */
    bool with_samples;
    double ratio_range; /* colours span the whole's ratio divided and multiplied by this */
    double top, bottom; /* the room above and below the boxes */
    struct out scratch;
};

void picture_init(struct picture *picture, struct out *out, const struct selection *selection,
                  const struct name_style *style, const struct flamegraph_options *options);
void picture_deinit(struct picture *picture);

const char *picture_name(const struct picture *picture, const struct box *box);
enum node_kind picture_kind(const struct picture *picture, const struct box *box);
u32 picture_color(struct picture *picture, const struct box *box);

u32 picture_category_color(const struct picture *picture, text_id category, const char *function);

/* "1.20 s, 4,800 samples", not escaped. flamegraph.js words its boxes the same way. */
void picture_write_amount(const struct picture *picture, struct out *out, const struct box *box);

/* What a box's colour stands for, in words: "+1.50%". Nothing if it goes by name. */
void picture_write_remark(const struct picture *picture, struct out *out, const struct box *box);

/* Writes the boxes as JSON, for the script. */
void picture_write_data(struct picture *picture, struct out *out);
