/*
 * The budget on what one file may make perfconv hold in memory. It stops a small file from standing
 * for a huge one, whether by compression or by holes.
 */
#pragma once

#include "base/base.h"

#define BUDGET_FLOOR (32 * MIB)
#define BUDGET_RATIO 256

/* Whether `held` bytes may be kept for a file, or the start of one, that takes `stored` bytes. */
static inline bool budget_allows(u64 held, u64 stored)
{
    return held <= BUDGET_FLOOR || held / BUDGET_RATIO <= stored;
}
