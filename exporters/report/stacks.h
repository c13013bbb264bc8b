/* The columns of a job that the page sums: its tree, rows, moments and instructions. */
#pragma once

#include "exporters/report/pack.h"
#include "profile/selection.h"

/* They have every event, weighed as the selection is. page/model.js describes them. */
void report_pack_stacks(struct pack *pack, const struct selection *selection,
                        const struct profile *traced_code, size_t limit);
