/* What the inputs hold and how complete they are. The profile needs the label `pid`. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/selection.h"

/* `selection` is NULL if there are no samples. As CSV, this is the list of events alone. */
void export_info(struct out *out, const struct profile *profile, const struct selection *selection,
                 const struct grid_layout *layout);
