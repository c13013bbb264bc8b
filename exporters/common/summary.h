/* The lines around a table that say what its numbers count. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/selection.h"

/* Writes selection_write_summary() in the grid's format, without ending the line. */
void grid_write_summary(const struct grid *grid, struct out *out,
                        const struct selection *selection);

/* Writes a paragraph that says that the categories are guesses, unless they are the user's own. */
void write_guesses_note(struct out *out, const struct profile *profile, size_t width);
