/*
 * The names that perf gives events: a PMU, the event itself, and modifiers, as in
 * "cpu_core/cycles/u". Any text is a name, so nothing here fails.
 */
#pragma once

#include "base/base.h"

/* Whether `wanted` matches `name`. It may leave out the PMU, the modifiers or both. */
bool event_name_matches(const char *name, const char *wanted);

/* Whether two events count the same thing on different kinds of core. */
bool event_names_are_core_kinds(const char *one, const char *other);

/*
 * The name for the sum over all kinds of core: "cycles:u" for "cpu_core/cycles/u". The caller frees
 * it.
 */
char *event_name_of_sum(const char *name_of_one);

/* Whether `sum` is the event_name_of_sum() of `name`. */
bool event_name_is_in_sum(const char *name, const char *sum);

/* "cycles" for "cpu_core/cycles/u". The caller frees it. */
char *event_name_base(const char *name);
