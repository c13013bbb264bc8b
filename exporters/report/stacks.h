/* Packs a profile's frames, its tree of stacks and its samples, for page/model.js. */
#pragma once

#include "exporters/report/packer.h"
#include "profile/analysis/pruned_tree.h"

void pack_stacks(const struct packer *packer, const struct pruned_tree *pruned_tree,
                 const struct timeline *timeline);

/* Only the rows and their contexts, for where no stacks are kept. */
void pack_rows(const struct packer *packer, const struct pruned_tree *pruned_tree);
