/*
 * Draws the heat map as an SVG with no script, and has the wording that the tables share with it.
 */
#pragma once

#include "profile/analysis/heat_grid.h"

#define USUAL_CELL_SIZE 64 /* bytes */

/* `cell_size` is as in heatmap_options. Lists `top` functions, or a default number if it is 0. */
void draw_heatmap(struct out *out, const struct heat *heat, u64 cell_size, size_t top);

/* Writes text such as "1,204 bytes in 310 instructions, 25 cache lines and 2 pages". */
void write_working_set(struct out *out, const struct heat *heat, const struct working_set *set);

/* What follows the event's summary: whether the hits are all that ran, or only samples. */
const char *heat_coverage_note(const struct heat *heat);

static inline const char *heat_object_path(const struct heat *heat, u32 object)
{
    return object == NO_ID ? UNKNOWN_NAME : profile_object_path(heat->selection->profile, object);
}
