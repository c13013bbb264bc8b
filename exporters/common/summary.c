#include "exporters/common/summary.h"

void grid_write_summary(const struct grid *grid, struct out *out, const struct selection *selection)
{
    /* The event's name and its unit both come from the input, so all of it is set as a name. */
    struct out summary = {0};
    selection_write_summary(selection, &summary);
    grid_write_name(grid, out, out_string(&summary));
    out_deinit(&summary);
}
