/* Counts the chains of a selection that has branch stacks. */
#pragma once

#include "profile/analysis/chains/counter.h"
#include "profile/analysis/event_index.h"

void count_branch_chains(struct chain_counter *counter, const struct ids_by_event *log,
                         const struct selection *selection);
