/* Precomputes an event's chains, for when the page could not compute them exactly or quickly. */
#pragma once

#include "exporters/common/json.h"
#include "profile/analysis/chains/chains.h"

/* How many of the most frequent chains the page lists, and how many groups it pairs. */
#define CHAINS_KEPT 40
#define PAIRED_GROUPS 12

/* Writes JSON of the type `Chains` in page/types.js. The finder must be prepared for it. */
void report_write_chains(struct out *out, const struct chain_finder *finder,
                         const struct selection *selection, bool by_function);
