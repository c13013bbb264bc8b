/* Default names for events, for when a recording does not have their names. */
#include "base/io/out.h"
#include "parser/perfdata/header/event.h"

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static const char *const cache_names[] = {
    "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

/* By operation, then by whether accesses or misses are counted. */
static const char *const cache_counts[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"},
};

static void write_base_name(struct out *name, const struct perf_event *event)
{
    u32 config = (u32)event->config; /* on a hybrid CPU the high half says which kind of core */
    u32 cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

    if (event->type == EVENT_HARDWARE && config < ARRAY_SIZE(hardware_names))
        out_text(name, hardware_names[config]);
    else if (event->type == EVENT_SOFTWARE && event->config < ARRAY_SIZE(software_names))
        out_text(name, software_names[config]);
    else if (event->type == EVENT_CACHE && cache < ARRAY_SIZE(cache_names) &&
             operation < ARRAY_SIZE(cache_counts) && result < ARRAY_SIZE(cache_counts[0]))
        out_printf(name, "%s-%s", cache_names[cache], cache_counts[operation][result]);
    else if (event->type == EVENT_TRACEPOINT)
        out_printf(name, "tracepoint-%" PRIu64, event->config);
    else if (event->type == EVENT_RAW)
        out_printf(name, "r%" PRIx64, event->config);
    else if (event->type == EVENT_BREAKPOINT)
        out_text(name, "breakpoint");
    else
        out_printf(name, "pmu%" PRIu32 "-0x%" PRIx64, event->type, event->config);
}

static void write_modifiers(struct out *name, u64 flags)
{
    bool excludes = flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HYPERVISOR);
    size_t precision = flags >> ATTR_PRECISE_SHIFT & 3;
    if (excludes || precision || (flags & ATTR_EXCLUDE_HOST))
        out_char(name, ':');
    if (excludes && !(flags & ATTR_EXCLUDE_KERNEL))
        out_char(name, 'k');
    if (excludes && !(flags & ATTR_EXCLUDE_USER))
        out_char(name, 'u');
    if (excludes && !(flags & ATTR_EXCLUDE_HYPERVISOR))
        out_char(name, 'h');
    out_repeat(name, 'p', precision);
    if (flags & ATTR_EXCLUDE_HOST)
        out_char(name, 'G');
}

const char *perf_event_default_name(const struct perf_event *event, struct arena *arena)
{
    bool generic = event->type == EVENT_HARDWARE || event->type == EVENT_CACHE;
    u64 core_pmu = generic ? event->config >> 32 : 0;

    struct out name = {0};
    if (core_pmu)
        out_printf(&name, "cpu_pmu%" PRIu64 "/", core_pmu);
    write_base_name(&name, event);
    write_modifiers(&name, event->flags);
    if (core_pmu)
        out_char(&name, '/');
    const char *copy = arena_strdup(arena, out_string(&name));
    out_deinit(&name);
    return copy;
}
