/* Packs the instructions that ran or were sampled, for page/heat.js. */
#pragma once

#include "exporters/report/packer.h"

/* Returns the spot of each location, or NULL if there are no addresses. The caller frees it. */
u32 *pack_sampled_code(const struct packer *packer);

/* The packer's profile is a trace's second, and `clock` is the timeline of its first. Its
 * branches are packed too. */
void pack_traced_code(const struct packer *packer, const struct timeline *clock);
