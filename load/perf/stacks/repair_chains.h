/*
 * Repairs the call chains that the kernel made by following frame pointers.
 *
 * A function that has not set the frame pointer leaves it pointing at the frame of some caller, F.
 * The chain goes on with the return address of F, so F itself is missing:
 *
 *     called      main ─▶ F ─▶ memcpy
 *     recorded    main ──────▶ memcpy
 *
 * The call just before that return address says what F is, unless it is indirect. If there is no
 * such call, the register held no frame pointer, and the stack is truncated.
 *
 * This is done once for each distinct stack, after counting. The binaries must have been checked.
 */
#pragma once

#include "load/perf/workers.h"

/* Afterwards no more samples can be added to the aggregators. */
void repair_chains(struct workers *workers);
