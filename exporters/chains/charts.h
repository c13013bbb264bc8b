/* The charts of chains: one SVG page of panels, one beneath another, with no script. */
#pragma once

#include "exporters/chains/view.h"

#define FREQUENT_SHOWN 12

/* Charts the first `top` groups, or a default number of them if `top` is 0. */
void draw_chain_charts(const struct chains_view *view, struct out *out, size_t top);
