#include "cli/terminal/messages.h"

#include "base/text.h"
#include "cli/terminal/status_line.h"
#include "profile/event_names.h"

#include <math.h>
#include <unistd.h>

#define NOTABLE_SCALE 1.2

static _Thread_local struct out *collected;

void log_collect(struct out *lines)
{
    collected = lines;
}

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = mem_vprintf(format, arguments);
    va_end(arguments);

    struct out line = {0};
    out_text(&line,
             message[0] == ' ' ? "" : "perfconv: "); /* an indented line continues the last */
    text_escape(&line, message, NULL);
    out_char(&line, '\n');
    if (collected)
        out_bytes(collected, line.bytes, line.size);
    else
        status_line_replace(STDERR_FILENO, line.bytes, line.size);
    out_deinit(&line);
    free(message);
}

static void vlog_for_profile(const char *kind, const struct options *options,
                             const struct profile *profile, const char *format, va_list arguments)
{
    char *message = mem_vprintf(format, arguments);
    if (options->log.names_input)
        log_message("%s%s: %s", kind, profile_inputs_name(profile), message);
    else
        log_message("%s%s", kind, message);
    free(message);
}

void log_note(const struct options *options, const struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vlog_for_profile("", options, profile, format, arguments);
    va_end(arguments);
}

void log_warning(const struct options *options, const struct profile *profile, const char *format,
                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    vlog_for_profile("warning: ", options, profile, format, arguments);
    va_end(arguments);
}

void warn_unmatched_filters(const struct options *options, const struct profile *profile,
                            unsigned matched)
{
    static const char *const names[FILTER_COUNT] = {[FILTER_FOCUS] = "focus",
                                                    [FILTER_IGNORE] = "ignore",
                                                    [FILTER_HIDE] = "hide",
                                                    [FILTER_SHOW] = "show",
                                                    [FILTER_SHOW_FROM] = "show-from"};
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (pattern_is_given(&options->spec.transforms.filters[i]) && !(matched & BIT(i)))
            log_warning(options, profile,
                        "--%s matches no function, source file or binary; `perfconv stats --by "
                        "function,file,object` lists them",
                        names[i]);
    }
    if (options->spec.transforms.renaming.rules.count && !(matched & MATCHED_RENAME))
        log_warning(
            options, profile,
            "--rename matches no function; `perfconv stats --format csv` lists their full names");
}

void log_other_events(const struct options *options, const struct selection *selection)
{
    struct out others = {0};
    selection_write_others(selection, &others);
    if (others.size)
        log_note(options, selection->profile, "showing %s; --event can also choose %s",
                 selection->name, out_string(&others));
    out_deinit(&others);
}

void warn_left_out_inputs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    vec_foreach (input, &profile->inputs) {
        if (!input->events.count || !selection_leaves_out(selection, input))
            continue;
        const struct event_key *other = &profile->events.items[input->events.items[0]].key;
        const char *name = profile_text(profile, other->name);
        const char *shown = selection_name_in_other_scope(selection, name);
        if (shown)
            log_message(
                "warning: %s is left out: its event is %s instead of %s, and " SCOPE_EXPLANATION
                "; to add it anyway, give --event the name without them",
                input->name, name, shown);
        else
            log_message("warning: %s is left out: its event is %s (%s), and only the same event in "
                        "the same unit can be merged",
                        input->name, name, profile_text(profile, other->unit));
    }
}

void warn_mixed_scopes(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const char *first = profile_text(profile, selection_event(selection)->key.name);
    const char *added = selection_name_in_other_scope(selection, first);
    const char *compared =
        selection->baseline ? selection_name_in_other_scope(selection->baseline, first) : NULL;
    if (added || compared)
        log_message("warning: %s is %s %s, although " SCOPE_EXPLANATION, first,
                    added ? "added to" : "compared with", added ? added : compared);
}

void warn_unused_inputs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    bool *used = NEW_ARRAY(bool, profile->inputs.count);
    vec_foreach (row, &profile->rows) {
        used[profile->contexts.items[row->key.context].input] |=
            selection_has(selection, &row->key) ||
            (selection->baseline && selection_has(selection->baseline, &row->key));
    }
    for (size_t i = 0; i < profile->inputs.count; i++) {
        const struct input *input = &profile->inputs.items[i];
        if (!used[i] && !input->is_outside_time &&
            !(input->events.count && selection_leaves_out(selection, input)))
            log_message("warning: %s adds no samples", input->name);
    }
    free(used);
}

void log_baseline_scale(const struct options *options, const struct selection *selection)
{
    if (!selection->baseline)
        return;
    size_t runs = selection->run_count, baseline_runs = selection->baseline->run_count;
    if (selection_scales_by_runs(selection))
        log_note(options, selection->profile,
                 "the baseline is scaled by %zu/%zu, because each file counts as one run; if the "
                 "files are parts of one run, merge them first with `perfconv pprof`",
                 runs, baseline_runs);
    if (options->selection.normalizes && !selection->normalizes)
        log_warning(options, selection->profile,
                    "--normalize has no effect, because the input or the baseline is empty");

    double change =
        selection_scale(selection) * (double)MAX(baseline_runs, 1) / (double)MAX(runs, 1);
    if (selection->normalizes && !selection->has_incomparable_totals &&
        (change > NOTABLE_SCALE || change < 1 / NOTABLE_SCALE))
        log_warning(options, selection->profile,
                    "the overall cost %s by %.0f%%%s, which --normalize hides; compare without "
                    "--normalize too",
                    change > 1 ? "grew" : "shrank", 100 * fabs(change - 1),
                    runs == baseline_runs ? "" : " per run");
}

void write_filter_names(struct out *out, const struct options *options)
{
    const struct filter *filter = &options->spec.load.filter;
    const struct pattern *patterns = options->spec.transforms.filters;
    const struct {
        bool is_given;
        const char *name;
    } filters[] = {
        {filter->pids.count > 0, "pids"},
        {filter->tids.count > 0, "tids"},
        {filter->comms.count > 0, "comms"},
        {filter->cpus.count > 0, "cpus"},
        {filter->conditions.count > 0, "where"},
        {filter_has_time(filter), "time"},
        {pattern_is_given(&patterns[FILTER_FOCUS]), "focus"},
        {pattern_is_given(&patterns[FILTER_IGNORE]), "ignore"},
        {pattern_is_given(&patterns[FILTER_HIDE]), "hide"},
        {pattern_is_given(&patterns[FILTER_SHOW]), "show"},
        {pattern_is_given(&patterns[FILTER_SHOW_FROM]), "show-from"},
    };
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
        if (filters[i].is_given)
            out_printf(out, "%s--%s", count++ ? ", " : "", filters[i].name);
    }
}

struct error *add_filters_to_error(const struct options *options, struct error *error)
{
    struct out names = {0};
    write_filter_names(&names, options);
    struct error *fuller = error_create(
        error->kind, NULL, "%s%s%s; %s", error->message, names.size ? ": " : "", out_string(&names),
        transforms_have_filters(&options->spec.transforms) ? "`perfconv stats` lists the functions"
        : options->spec.load.filter.conditions.count
            ? "`perfconv stats --by LABEL` lists the values of a label"
            : "`perfconv info` lists the processes and the duration");
    out_deinit(&names);
    error_destroy(error);
    return fuller;
}

void warn_disjoint_roots(const struct options *options, const struct selection *selection)
{
    if (selection->baseline && selection->baseline->in_baseline &&
        !weight_is_zero(selection->total) && !weight_is_zero(selection->baseline->total) &&
        !call_tree_shares_roots(selection->profile, &options->exporter.name_style))
        log_warning(options, selection->profile,
                    "the input and the baseline have no stack in common, because their threads or "
                    "root frames have different names; use --root none or --root pool");
}

void warn_missing_stacks(const struct options *options, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    if (event->stack_kind && text_equal(event->stack_kind, "none") && !event->has_branch_stacks)
        log_warning(options, selection->profile,
                    "%s was recorded without call chains, so no function has a caller; record with "
                    "-g or --call-graph dwarf",
                    selection->name);
}
