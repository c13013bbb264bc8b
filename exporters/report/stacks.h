/* Packs a profile's frames, its tree of stacks and its samples, for page/data.js. */
#pragma once

#include "exporters/report/packer.h"
#include "profile/analysis/pruned/rows.h"

/* `range_of` is as for pruned_rows_init(). */
void pack_stacks(const struct packer *packer, const struct pruned_tree *tree, const u32 *range_of,
                 const struct timeline *timeline);

/* Packs only the rows and their contexts, for a profile whose stacks are not kept. */
void pack_rows(const struct packer *packer, const struct pruned_tree *tree,
               const struct pruned_rows *rows);
