#include "profile/derived_events.h"

#include "base/text.h"

const char *const derived_event_names[DERIVED_EVENT_COUNT] = {
    [DERIVED_OFF_CPU] = "off-cpu", [DERIVED_WALL] = "wall", [DERIVED_ELAPSED] = "elapsed"};

const char *const thread_state_names[STATE_COUNT] = {
    [STATE_RUNNING] = "running",
    [STATE_RUNNABLE] = "runnable",
    [STATE_SLEEPING] = "sleeping",
    [STATE_UNINTERRUPTIBLE] = "uninterruptible",
};

enum derived_event derived_event_named(const char *name)
{
    enum derived_event event = 0;
    while (event < DERIVED_EVENT_COUNT && !text_equal(name, derived_event_names[event]))
        event++;
    return event;
}
