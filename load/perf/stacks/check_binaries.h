/*
 * Shows each object the addresses that were counted in it, so that they have a say in which file is
 * its binary. symbolize/locate/verdict has the rules.
 */
#pragma once

#include "load/perf/counting.h"

/*
 * Call it when no counting is going on. It returns true if stacks were unwound by a file that has
 * now been given up. The aggregators must then be counted again, or given to cut_wrongly_unwound().
 */
bool check_binaries(struct counting *counting);

/* Cuts each stack at the innermost frame that was unwound by such a file. */
void cut_wrongly_unwound(struct counting *counting);
