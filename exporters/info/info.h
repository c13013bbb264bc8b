/* Describes what the inputs hold and how complete they are. The profile needs the label `pid`. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/selection.h"

/* `selection` is NULL if there are no samples. CSV output has only the list of events. */
void export_info(struct out *out, const struct profile *profile, const struct selection *selection,
                 const struct grid_layout *layout);
