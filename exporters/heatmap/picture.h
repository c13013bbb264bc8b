/* The heat map as an SVG with no script, and the words that it shares with the tables. */
#pragma once

#include "profile/analysis/heat_grid.h"

/* `cell_size` is as in the options. `top` functions are listed, or the usual number for 0. */
void draw_heatmap(struct out *out, const struct heat *heat, u64 cell_size, size_t top);

/* "1,204 bytes in 310 instructions, 25 cache lines and 2 pages" */
void write_working_set(struct out *out, const struct heat *heat, const struct working_set *set);

/* What the hits are, and for samples what that means. Escaped. */
void write_heat_summary(struct out *out, const struct heat *heat);

static inline const char *heat_object_path(const struct heat *heat, u32 object)
{
    return object == NO_ID ? UNKNOWN_NAME : profile_object_path(heat->selection->profile, object);
}
