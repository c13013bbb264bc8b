/* Packs a profile's edges and its log of branch stacks, for page/branches.js. */
#pragma once

#include "exporters/report/packer.h"

/* Times are in the ticks of `clock`. Returns true if only a sample of the log was kept. */
bool pack_branches(const struct packer *packer, const struct timeline *clock);
