/* Writes an interactive flamegraph as one SVG file, which is also readable with scripts off. */
#pragma once

#include "exporters/flamegraph/options.h"

/*
 * If the selection has a divisor, widths show the divisor and colours show the ratio. Otherwise, if
 * it has a baseline, colours show the change from the baseline.
 */
void export_flamegraph(struct out *out, const struct selection *selection,
                       const struct name_style *style, const struct flamegraph_options *options,
                       struct pool *pool);
