/*
 * Turns the values that an experiment states into each scope's own cost.
 *
 * Stated values overlap. An inclusive one covers all beneath its scope. An exclusive one stops at
 * calls, but a procedure's still repeats those of its statements:
 *
 *                        inclusive   exclusive   own
 *     procedure main        10           3        0
 *       statement            3           3        3
 *       call                 7                    0
 *         procedure f        7           7        7
 *
 * So a scope's own cost is its value less the costs that it covers. hpcprof prints six digits, and
 * a difference that rounding can explain is no cost.
 */
#pragma once

#include "parser/hpctoolkit/hpctoolkit.h"

/*
 * Replaces the experiment's values by own costs above 0, and drops those of the metrics that
 * `is_used` leaves out. A value that is less than what it includes becomes a fault.
 */
void hpc_keep_own_costs(struct hpc_experiment *experiment, const bool *is_used);
