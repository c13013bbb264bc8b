#include "cli/commands/viewers.h"

#include "cli/terminal/messages.h"
#include "exporters/firefox/firefox.h"
#include "exporters/perfetto/perfetto.h"

void plan_firefox(struct options *options)
{
    struct load_plan *plan = &options->spec.load.plan;
    firefox_plan(plan);
    plan->events.prefers_wall = !options->selection.by_samples;
}

struct error *write_firefox(const struct export_args *args)
{
    export_firefox(args->out, args->selection, args->pool);
    return NULL;
}

struct error *check_perfetto_options(const struct options *options)
{
    return options->inputs.count > 1
               ? usage_error("a Perfetto trace holds one recording; write one for each with "
                             "`perfconv batch --to perfetto -d DIR`")
               : NULL;
}

void plan_perfetto(struct options *options)
{
    u64 limit = options->exporter.report_limit;
    perfetto_plan(&options->spec.load.plan, limit ? limit : DEFAULT_CALL_LIMIT);
}

struct error *check_perfetto(const struct options *options, const struct selection *selection)
{
    (void)options;
    const struct profile *profile = selection->profile;
    const struct input *input = profile->inputs.items;
    vec_foreach (entry, &profile->timeline) {
        if (entry->time)
            return NULL;
    }
    bool is_trace = selection_event(selection)->is_exact;
    if (is_trace && input->origin)
        return error_create(ERROR_INPUT, input->name,
                            "no calls are left after the filters and --limit; choose a shorter "
                            "range with --time, or raise --limit");
    return error_create(ERROR_INPUT, input->name,
                        "the input has no timestamps, which Perfetto needs; %s",
                        is_trace                      ? "record without tsc=0"
                        : input->format->is_recording ? "record with -T"
                        : input->format->has_times
                            ? "print the text again with `perf script -F +time`"
                            : "use the perf.data that it was made from, or `perfconv firefox`");
}

/* The note changes how the result must be read, so it is logged even with -q. */
struct error *write_perfetto(const struct export_args *args)
{
    char *note = perfetto_describe_cut(args->profile);
    if (note)
        log_message("%s: %s; choose a shorter range with --time, or raise --limit",
                    args->profile->inputs.items->name, note);
    free(note);
    export_perfetto(args->out, args->selection);
    return NULL;
}
