/*
 * The names that perf gives events: a PMU, the event itself, and modifiers, as in
 * "cpu_core/cycles/u". Any text is a name, so nothing here fails.
 */
#pragma once

#include "base/base.h"

/* Whether `wanted` matches `name`. It may leave out the PMU, the modifiers or both. */
bool event_name_matches(const char *name, const char *wanted);

/*
 * An event's scope is the code that it counts, which modifiers such as u and k choose. Other
 * modifiers, such as p, leave the scope as it is. Messages explain it with this text.
 */
#define SCOPE_EXPLANATION \
    "the modifiers select different code (:u is only user code, and :k only the kernel)"

/* Whether `name` is the event `wanted`, in the same scope. `wanted` may leave out the PMU. */
bool event_name_counts_as(const char *name, const char *wanted);

/* Whether two names are of one event, in different scopes. */
bool event_names_differ_in_scope(const char *one, const char *other);

/* "cycles:u" for "cpu_core/cycles/uP". The caller frees it. */
char *event_name_with_scope_only(const char *name);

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
