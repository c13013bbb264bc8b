#include "tests/tracer/options.h"

#include "tests/tracer/fail.h"

#include <string.h>

/* Takes a number, and a colon after it. */
static u64 take_number(const char **text)
{
    char *end;
    u64 value = strtoull(*text, &end, 0);
    if (end == *text || (*end && *end != ':'))
        fail("'%s' is not a number", *text);
    *text = end + (*end == ':');
    return value;
}

static bool set_number(struct options *options, const char *name, const char *value)
{
    const struct {
        const char *name;
        u64 *field;
    } numbers[] = {
        {"seed", &options->seed},
        {"cpus", &options->cpus},
        {"psb_period", &options->psb_period},
        {"mtc_period", &options->mtc_period},
        {"chunk", &options->chunk},
        {"snapshot_size", &options->snapshot_size},
        {"interrupt_period", &options->interrupt_period},
        {"switch_period", &options->switch_period},
        {"limit", &options->limit},
        {"return_compression", &options->return_compression},
        {"long_tnt", &options->long_tnt},
        {"deferred_tips", &options->deferred_tips},
        {"split_packets", &options->split_packets},
        {"cpu_wide", &options->cpu_wide},
        {"build_id_mmaps", &options->build_id_mmaps},
        {"pipe", &options->pipe},
    };
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        if (strcmp(name, numbers[i].name) == 0) {
            *numbers[i].field = take_number(&value);
            return true;
        }
    }
    return false;
}

static bool add_incident(struct options *options, const char *name, const char *value)
{
    static const char *const names[] = {"overflow", "lost", "snapshot"};
    for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++) {
        if (strcmp(name, names[kind]) == 0) {
            u64 step = take_number(&value), length = *value ? take_number(&value) : 0;
            vec_push(&options->incidents, (struct incident){step, length, kind});
            return true;
        }
    }
    return false;
}

static enum timing timing_named(const char *name)
{
    static const char *const names[] = {"none", "tsc", "mtc", "cyc"};
    for (size_t timing = 0; timing < ARRAY_SIZE(names); timing++) {
        if (strcmp(name, names[timing]) == 0)
            return timing;
    }
    fail("there is no timing '%s'", name);
}

static void set_option(struct options *options, const char *name, const char *value)
{
    if (strcmp(name, "ledger") == 0) {
        options->ledger = value;
    } else if (strcmp(name, "timing") == 0) {
        options->timing = timing_named(value);
    } else if (strcmp(name, "filter") == 0) { /* OFFSET:SIZE:PATH */
        options->filter.file_offset = take_number(&value);
        options->filter.size = take_number(&value);
        options->filter.path = value;
    } else if (!set_number(options, name, value) && !add_incident(options, name, value)) {
        fail("there is no option '%s'", name);
    }
}

void options_init(struct options *options, int count, char **arguments)
{
    if (count < 3)
        fail("usage: LOG OUTPUT [OPTION=VALUE...]");
    *options = (struct options){.log = arguments[1],
                                .output = arguments[2],
                                .timing = TIMING_MTC,
                                .psb_period = 2 * KIB,
                                .mtc_period = 3,
                                .chunk = 4 * KIB,
                                .limit = UINT64_MAX,
                                .return_compression = true,
                                .cpu_wide = true};
    for (int i = 3; i < count; i++) {
        char *equals = strchr(arguments[i], '=');
        if (!equals)
            fail("'%s' has no value", arguments[i]);
        *equals = '\0';
        set_option(options, arguments[i], equals + 1);
    }
    vec_sort(&options->incidents, compare_leading_u64, NULL);

    if (options->cpus && options->timing == TIMING_NONE)
        fail("buffers per CPU need timing, or nothing says which thread ran");
    if (options->mtc_period > 15)
        fail("mtc_period is at most 15");
    vec_foreach (incident, &options->incidents) {
        if (incident->kind == (options->snapshot_size ? INCIDENT_FULL_BUFFER : INCIDENT_SNAPSHOT))
            fail("snapshots need a snapshot_size, and a buffer of that kind is never full");
    }
}

void options_deinit(struct options *options)
{
    vec_deinit(&options->incidents);
}
