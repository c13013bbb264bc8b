/* The lists that `info` shows. Each fills an empty grid, which then borrows from the profile. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/cause_report.h"

void list_events(struct grid *grid, const struct profile *profile);
void list_tracepoint_fields(struct grid *grid, const struct profile *profile);
void list_corruption(struct grid *grid, const struct profile *profile);
void list_trace_gaps(struct grid *grid, const struct profile *profile);

/* These add at most `top` rows, or all for 0, and return how many they left out. */
size_t list_processes(struct grid *grid, const struct profile *profile, size_t top);
size_t list_objects(struct grid *grid, const struct profile *profile, size_t top);
size_t list_causes(struct grid *grid, const struct profile *profile,
                   const struct cause_report *report, size_t top);

/* Lists each path that was tried for each object, with the outcome. */
void list_searches(struct grid *grid, const struct profile *profile);
