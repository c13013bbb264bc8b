#include "load/perf/describe/sampling.h"

#include "base/text.h"

static enum event_source source_of(const struct perf_event *event)
{
    if (event->type == EVENT_TRACEPOINT || event->type == EVENT_BREAKPOINT)
        return SOURCE_OCCURRENCE;
    if (event->type != EVENT_SOFTWARE)
        return SOURCE_HARDWARE;
    if (event->config == SOFTWARE_CPU_CLOCK || event->config == SOFTWARE_TASK_CLOCK)
        return SOURCE_CLOCK;
    return event->config == SOFTWARE_DUMMY ? SOURCE_DUMMY : SOURCE_OCCURRENCE;
}

static bool occurs_only_in_kernel(const struct perf_event *event)
{
    /* The tracepoints of system calls and of user probes fire with the user's registers. */
    if (event->type == EVENT_TRACEPOINT)
        return !strstr(event->name, "syscalls:") && !text_starts(event->name, "probe_") &&
               !text_starts(event->name, "sdt_");
    return event->type == EVENT_SOFTWARE &&
           (event->config == SOFTWARE_CONTEXT_SWITCHES ||
            event->config == SOFTWARE_CPU_MIGRATIONS || event->config == SOFTWARE_CGROUP_SWITCHES);
}

void describe_sampling(struct input *input, const struct perf_events *events, const u32 *ids)
{
    vec_foreach (event, &events->list) {
        bool by_frequency = event->flags & ATTR_FREQUENCY;
        struct event_sampling sampling = {
            .event = ids[event - events->list.items],
            .source = source_of(event),
            .frequency = by_frequency ? event->period : 0,
            .period = by_frequency ? 0 : event->period,
            .lacks_periods = by_frequency && !(event->sample_type & (SAMPLE_PERIOD | SAMPLE_READ)),
            .excludes_kernel = event->flags & ATTR_EXCLUDE_KERNEL,
            .excludes_user = event->flags & ATTR_EXCLUDE_USER,
            .occurs_only_in_kernel = occurs_only_in_kernel(event),
        };
        vec_push(&input->sampling, sampling);
    }
}
