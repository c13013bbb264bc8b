/* Packs a profile's edges and its log of branch stacks, for page/branches.js. */
#pragma once

#include "exporters/report/packer.h"

/* Times are by the timeline's clock. Returns whether only some of the log was kept. */
bool pack_branches(const struct packer *packer, const struct timeline *clock);
