/* A flamegraph that is ready to write: its boxes, and the name, colour and text of each. */
#pragma once

#include "exporters/common/svg.h"
#include "exporters/flamegraph/layout.h"
#include "profile/names/short_name.h"

#define ROOT_NAME "all"
#define VANISHED_NAME "vanished"

#define SIDE_MARGIN 1 /* in percent of the width */

/* How a name is fitted into its box. The script is given these. */
#define TEXT_INSET 4      /* pixels */
#define MIN_TEXT_LENGTH 4 /* in characters, as is ELLIPSIS_WIDTH */
#define ELLIPSIS_WIDTH 2
#define BASELINE_DROP 0.35 /* below the middle of the box, as a fraction of the font's size */

struct picture {
    struct out *out;
    const struct selection *selection;
    const struct selection *widths; /* the selection, or its divisor if it has one */
    enum coloring coloring;
    struct name_style style;
    struct flamegraph_options options; /* with the defaults filled in */
    struct call_tree calls;
    struct layout layout;
    u32 *name_colors; /* by name_id; NO_ID until it is first needed */

    struct name_forms *name_forms; /* likewise; empty until they are first needed */
    struct arena arena;

    VEC(text_id) categories; /* those in the picture, sorted by name */

    double scale;     /* converts a value to the number that is shown */
    const char *noun; /* the unit of that number; NULL for nanoseconds */
    bool with_samples;
    double ratio_range; /* colours run from the overall ratio divided by this to it times this */
    double top, bottom; /* the room above and below the boxes */
    struct out scratch;
};

void picture_init(struct picture *picture, struct out *out, const struct selection *selection,
                  const struct name_style *style, const struct flamegraph_options *options,
                  struct pool *pool);
void picture_deinit(struct picture *picture);

const char *picture_name(const struct picture *picture, const struct box *box);

/* The forms in which a name is shown in its box. That of a thread has only one. */
struct name_forms picture_name_forms(struct picture *picture, const struct box *box);

enum node_kind picture_kind(const struct picture *picture, const struct box *box);
u32 picture_color(struct picture *picture, const struct box *box);

u32 picture_category_color(const struct picture *picture, text_id category, const char *function);

/* Writes unescaped text such as "1.20 s, 4,800 samples". The script uses the same wording. */
void picture_write_amount(const struct picture *picture, struct out *out, const struct box *box);

/*
 * Writes what a box's colour stands for, such as "ratio 1.5". Writes nothing if colours are by
 * name.
 */
void picture_write_remark(const struct picture *picture, struct out *out, const struct box *box);
