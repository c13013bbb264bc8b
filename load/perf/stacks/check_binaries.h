/*
 * Gives each object the addresses that were sampled in it, as evidence of which file is its binary.
 * The rules are in symbolize/locate/verdict.
 */
#pragma once

#include "load/perf/workers.h"

/*
 * The workers must be idle. Returns true if stacks were unwound with a file that has now been
 * rejected. The caller must then count the samples again, or call truncate_wrongly_unwound().
 */
bool check_binaries(struct workers *workers);

/* Truncates each stack at the innermost frame that was unwound with a rejected file. */
void truncate_wrongly_unwound(struct workers *workers);
