/*
 * The events that perfconv works out from a recording's context switches, and their labels. Their
 * unit is nanoseconds. In a timeline each entry of theirs is an interval that starts at its time.
 */
#pragma once

#include "base/base.h"

enum derived_event {
    DERIVED_OFF_CPU, /* the time for which threads waited */
    DERIVED_WALL,    /* the time for which they ran or waited */
    DERIVED_ELAPSED, /* the time for which they ran, divided by how many ran at once */
    DERIVED_EVENT_COUNT
};

enum thread_state {
    STATE_RUNNING,
    STATE_RUNNABLE,
    STATE_SLEEPING,
    STATE_UNINTERRUPTIBLE,
    STATE_COUNT
};

#define STATE_KEY "state"
#define DURATION_KEY "duration" /* of one call, under --weight duration */
#define NO_STACK_NAME "[no stack]"

extern const char *const derived_event_names[DERIVED_EVENT_COUNT];
extern const char *const thread_state_names[STATE_COUNT];

/* DERIVED_EVENT_COUNT if the name is not one of theirs. */
enum derived_event derived_event_named(const char *name);
