/*
 * Finds the call sites of the callers that load/perf/stacks/repair_chains has put back.
 *
 * Such a caller is known only as a function, so its frame is at its first instruction. That is
 * enough for stacks of functions, but it would charge the callee's cost to the wrong line. If the
 * function has only one call that can have led to the callee, the frame is moved there. Otherwise
 * it stays, and its location is marked with FRAME_UNPLACED when it is named.
 */
#pragma once

#include "load/perf/workers.h"

/* Call this after repair_chains(). It does nothing unless the plan has `frames.call_sites`. */
void place_calls(struct workers *workers);
