/* Packs the instructions that ran or were sampled, for page/heat.js. */
#pragma once

#include "exporters/report/packer.h"

/*
 * Returns each location's index among the packed instructions, or NULL if the profile has no
 * addresses. The caller frees the array.
 */
u32 *pack_sampled_code(const struct packer *packer);

/*
 * Packs the instructions and branches of a trace's second profile (see report_plan_traced_code),
 * which the packer must hold. `clock` is the timeline of the first profile.
 */
void pack_traced_code(const struct packer *packer, const struct timeline *clock);
