/* Packs a profile's edges and its log of branch stacks, for page/branches.js. */
#pragma once

#include "exporters/report/packer.h"

/* Times are in the ticks of `clock`. A log with more entries than the limit is sampled. */
void pack_branches(const struct packer *packer, const struct timeline *clock);
