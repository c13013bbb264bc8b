#include "cli/terminal/trace_messages.h"

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/terminal/messages.h"
#include "profile/analysis/cause_report.h"

#define GAPS_SHOWN 4
#define GAPS_SHOWN_ON_FAILURE 12

static void log_trace_gap(const struct input *input, const struct trace_gap *gap)
{
    const struct cause_text *text = cause_text(gap->cause);
    struct out line = {0};
    if (gap->count) {
        text_count(&line, gap->count, "time");
        if (gap->bytes * 1000 >= input->aux_bytes)
            out_printf(&line, ", %.1f%% of the trace",
                       100 * (double)gap->bytes / (double)input->aux_bytes);
        out_text(&line, ": ");
    }
    if (gap->object)
        out_printf(&line, "%s: ", gap->object);
    log_message("  %s%s; %s", out_string(&line), text->cause, text->remedy);
    out_deinit(&line);
}

/* Where nothing could be decoded, these lines are the remedy for the error that follows. */
static void warn_trace_gaps(const struct input *input)
{
    const struct input_trace *trace = &input->trace;
    size_t limit = trace->instructions ? GAPS_SHOWN : GAPS_SHOWN_ON_FAILURE;
    if (trace->gaps.count)
        log_message("warning: %s: %s:", input->name,
                    trace->instructions ? "the trace has gaps" : "the trace cannot be decoded");
    for (size_t i = 0; i < MIN(trace->gaps.count, limit); i++)
        log_trace_gap(input, &trace->gaps.items[i]);
    if (trace->gaps.count > limit)
        log_message("  and %zu more, which `perfconv info` lists", trace->gaps.count - limit);
}

void log_trace_warnings(const struct options *options, const struct input *input)
{
    const struct input_trace *trace = &input->trace;
    bool lists_packets = options->command->streams && options->exporter.view == VIEW_PACKETS;
    if (lists_packets || (options->log.quiet && trace->instructions))
        return;
    if (trace->refusal)
        log_message("warning: %s: the trace cannot be decoded: %s", input->name, trace->refusal);
    if (!options->command->describes)
        warn_trace_gaps(input);

    if (trace->ambiguous_unwinds)
        log_message("warning: %s: %" PRIu64
                    " jumps (such as longjmp or an exception) went to a function that was on the "
                    "stack more than once; perfconv assumed the innermost call",
                    input->name, trace->ambiguous_unwinds);
    if (trace->uncertain_regions)
        log_message(
            "warning: %s: code was replaced during the trace, and the timestamps are too coarse to "
            "say when, so perfconv used the first version that matched; record with tsc and mtc",
            input->name);
    if (trace->guesses_threads)
        log_message("warning: %s: the trace's timestamps are too coarse to separate the threads on "
                    "a CPU, so some work is charged to the wrong thread; record with tsc and mtc, "
                    "or with --per-thread",
                    input->name);
    if (trace->is_downsampled && !options->spec.load.plan.timeline.traced_calls)
        log_message("%s: the trace is long, so its timeline is sampled; for an exact one, choose a "
                    "shorter range with --time",
                    input->name);
}

static const struct event *first_sampled_event(const struct profile *profile)
{
    vec_foreach (event, &profile->events) {
        if (!event->is_exact && event->recorded.samples)
            return event;
    }
    return NULL;
}

struct error *check_trace_was_decoded(const struct options *options, const struct profile *profile)
{
    bool has_trace = false;
    vec_foreach (input, &profile->inputs) {
        if (input->trace.instructions)
            return NULL;
        has_trace |= input->trace.is_present;
    }
    const struct event *sampled = first_sampled_event(profile);
    const char *name = profile_inputs_name(profile);
    if (!has_trace && options->command->streams)
        return error_create(
            ERROR_INPUT, name,
            "the input has no Intel PT trace; record one with `perf record -e intel_pt//u`");
    if (!has_trace || options->command->describes || (sampled && options->selection.events.count) ||
        (options->command->streams && options->exporter.view == VIEW_PACKETS))
        return NULL;
    if (sampled && !options->command->streams)
        return error_create(
            ERROR_INPUT, name,
            "none of the trace could be decoded; to see the ordinary samples, use --event %s",
            profile_text(profile, sampled->key.name));
    return error_create(ERROR_INPUT, name, "none of the trace could be decoded%s",
                        profile->inputs.items->trace.segments ||
                                profile->inputs.items->trace.refusal
                            ? ""
                            : ", because it has no PSB packet to start from; record for longer");
}
