/* Writes folded stacks: a line "comm;root;leaf WEIGHT" for each stack, in bytewise order. */
#pragma once

#include "base/pool.h"
#include "profile/analysis/call_tree.h"

/* If the selection has a baseline, each line has the baseline's weight and then its own. */
void export_folded(struct out *out, const struct selection *selection, struct name_style style,
                   struct pool *pool);
