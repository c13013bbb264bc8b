/* Folded stacks: "comm;root;leaf WEIGHT", a line for each stack, in bytewise order. */
#pragma once

#include "base/pool.h"
#include "profile/analysis/call_tree.h"

/* With a baseline in the selection, its weight comes first on each line. */
void export_folded(struct out *out, const struct selection *selection, struct name_style style,
                   struct pool *pool);
