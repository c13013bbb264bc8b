/*
 * Explains the growth of a function's total by the calls beneath it. Both functions return an array
 * by row, in the selection's unit, which the caller frees. Neither fails. The statistics must have
 * a baseline and be grouped by function alone. Unlisted rows, such as [truncated], are skipped as
 * if they were not in the stack.
 */
#pragma once

#include "profile/analysis/stats/stats.h"

/*
 * How much of each function's total is cost that the baseline had already, in a stack without that
 * function. Such cost makes the total grow although nothing became slower. It has two sources:
 *
 *     main;memcpy   becomes  main;copy;memcpy    a wrapper was added, or a lost caller was found
 *     worker1;run   becomes  worker2;run         a caller or a thread was renamed
 */
double *find_moved_costs(const struct stats *stats);

/*
 * How much each function's total would have grown if it had done nothing new itself, and each of
 * its callees had grown beneath it by the same factor as in the whole profile. For a function that
 * only leads to others, such as _start, this is all of its growth.
 */
double *find_inherited_growth(const struct stats *stats);
