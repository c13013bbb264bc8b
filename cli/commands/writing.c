#include "cli/commands/writing.h"

#include "cli/commands/conditions.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/symbol_messages.h"
#include "cli/terminal/wait_messages.h"
#include "profile/analysis/compare/rates.h"
#include "profile/analysis/depth.h"
#include "profile/analysis/edges.h"

enum exit_status status_of_inputs(const struct options *options, const struct profile *profile)
{
    vec_foreach (input, &profile->inputs) {
        if (input->corruption.count &&
            !options->as_perf_to_profile) /* to pprof, any status but 0 is failure */
            return STATUS_CORRUPT;
    }
    return STATUS_DONE;
}

static void report_causes(struct cause_reports *causes, const struct options *options,
                          const struct selection *selection)
{
    if (options->spec.load.plan.events.prefers_branch_stacks && selection_has_branches(selection))
        cause_report_init_for_branches(&causes->own, selection);
    else
        cause_report_init(&causes->own, selection);
    if (options->spec.bases.count)
        cause_report_init(&causes->baseline, selection->baseline);
}

/*
 * There is a selection for each --event, or one for the default. Only the first gets the baseline
 * and the divisor.
 */
static struct error *select_events(struct selection *selections, const struct options *options,
                                   const struct profile *profile)
{
    const char *first = options->selection.events.count ? options->selection.events.items[0] : NULL;
    struct error *error = selection_init(selections, profile, first, options->selection.by_samples);
    for (size_t i = 1; !error && i < options->selection.events.count; i++)
        error = selection_init(&selections[i], profile, options->selection.events.items[i],
                               options->selection.by_samples);
    if (!error && options->selection.per)
        error = selection_divide(selections, options->selection.per);
    if (!error)
        error = selection_compare(selections, first, options->selection.normalizes);
    if (!error)
        error = selection_reconcile_rates(selections, conditions_need_baseline(options));

    bool is_filtered_out = selections->divisor && selections->divisor->is_filtered_out;
    for (size_t i = 0; i < MAX(options->selection.events.count, 1); i++)
        is_filtered_out |= selections[i].is_filtered_out;
    if (!error || !is_filtered_out)
        return error;
    /* The filters may have chosen just the time that is missing. */
    for (size_t i = 0; !options->log.quiet && i < profile->inputs.count; i++)
        warn_missing_switches(&profile->inputs.items[i]);
    return add_filters_to_error(options, error);
}

/* Only now is it known whether the input was folded text that brings its own baseline. */
static struct error *check_has_baseline(const struct options *options,
                                        const struct selection *selection)
{
    const char *option_name = conditions_need_baseline(options) ? "--fail-if growth"
                              : options->selection.normalizes   ? "--normalize"
                              : options->selection.has_change   ? "--change"
                                                                : NULL;
    if (!option_name || (selection && selection->baseline))
        return NULL;
    return usage_error(
        "%s needs a baseline; use --base FILE with folded, flamegraph, stats or annotate",
        option_name);
}

static bool writes_full_stacks(const struct options *options)
{
    const struct name_style *style = &options->exporter.name_style;
    return options->command->writes_full_stacks || style->reverse || style->in_time;
}

/* These messages change how the result must be read, so they are logged even with -q. */
static void log_essential_notes(const struct options *options, const struct profile *profile,
                                const struct selection *selection)
{
    if (!options->command->shows_all_events)
        warn_left_out_inputs(selection);
    if (selection->rate_note)
        log_note(options, profile, "%s", selection->rate_note);
    if (!options->log.quiet || conditions_need_baseline(options) ||
        selection_scales_by_runs(selection))
        log_baseline_scale(options, selection);
}

static void log_selection_warnings(const struct options *options, const struct profile *profile,
                                   const struct selection *selection,
                                   const struct cause_reports *causes)
{
    const struct command *command = options->command;
    if (!options->selection.events.count && !command->shows_all_events)
        log_other_events(options, selection);
    warn_uncounted_time(options, selection);
    advise_on_waits(options, selection);
    warn_mixed_scopes(selection);
    if (profile->inputs.count > 1 && !command->shows_all_events)
        warn_unused_inputs(selection);
    if (command->draws_stacks || pattern_is_given(&options->exporter.keys.functions))
        warn_missing_stacks(options, selection);
    if (options_show_lines(options) || options->exporter.embeds_source)
        warn_missing_lines(options, selection);
    if (!command->describes) {
        warn_incomplete_stacks(options, profile, &causes->own, false);
        warn_incomplete_stacks(options, profile, &causes->baseline, true);
    }
    if (conditions_need_baseline(options) && !selection_event(selection)->counts_samples)
        log_warning(options, profile,
                    "the input does not say how many samples were taken, so the noise estimate "
                    "treats each unit of a count as one sample");
}

struct depth_job {
    const struct profile *profile;
    struct error *error;
};

static void check_depth(void *argument)
{
    struct depth_job *job = argument;
    job->error = profile_check_depth(job->profile);
}

/* Each of the two is a pass over all the stacks, so they run side by side. */
static struct error *check_depth_and_report_causes(const struct conversion *conversion,
                                                   const struct profile *profile,
                                                   const struct selection *selection,
                                                   struct cause_reports *causes)
{
    const struct options *options = conversion->options;
    struct depth_job depth = {.profile = profile};
    struct job_group group = {0};
    if (writes_full_stacks(options))
        pool_submit(conversion->session->pool, &group, check_depth, &depth);
    if (selection && (!options->log.quiet || options->conditions.count))
        report_causes(causes, options, selection);
    pool_wait(conversion->session->pool, &group);
    return depth.error;
}

struct error *use_profile(const struct conversion *conversion, const struct profile *profile,
                          profile_user *use, void *context, enum exit_status *status)
{
    const struct options *options = conversion->options;
    size_t count = MAX(options->selection.events.count, 1);
    struct selection *selections = NEW_ARRAY(struct selection, count);
    struct error *error = select_events(selections, options, profile);
    const struct selection *selection = error ? NULL : selections;
    if (error && options->command->describes && !options->selection.events.count) {
        log_message("warning: %s", error->message);
        error_destroy(error);
        error = NULL;
    }
    if (!error)
        error = stats_keys_check(&options->exporter.keys, options->command->keys, profile);
    if (!error)
        error = check_has_baseline(options, selection);
    if (!error && selection && !options->log.is_silent)
        log_essential_notes(options, profile, selection);
    if (!error && selection)
        error = conditions_check_inputs(options, selection);
    if (!error && options->command->check)
        error = options->command->check(options, selection);

    struct cause_reports causes = {0};
    if (!error)
        error = check_depth_and_report_causes(conversion, profile, selection, &causes);
    if (!error && selection && !options->log.quiet)
        log_selection_warnings(options, profile, selection, &causes);
    if (!error)
        error = use(&(struct export_args){.options = options,
                                          .profile = profile,
                                          .selection = selection,
                                          .selection_count = count,
                                          .causes = &causes},
                    context);
    if (!error)
        *status = conditions_hold(options, profile, selection, &causes)
                      ? STATUS_CONDITION
                      : status_of_inputs(options, profile);

    cause_report_deinit(&causes.own);
    cause_report_deinit(&causes.baseline);
    for (size_t i = 0; i < count; i++)
        selection_deinit(&selections[i]);
    free(selections);
    return error;
}

static struct error *write_to(const struct export_args *export_args, void *context)
{
    const struct conversion *conversion = context;
    struct export_args args = *export_args;
    args.out = output_begin(conversion->output);
    args.pool = conversion->session->pool;
    bool is_markdown = !args.options->command->extension && /* or it has no --format */
                       args.options->exporter.layout.format == FORMAT_MARKDOWN;
    if (is_markdown && args.options->conditions.count)
        conditions_write_verdict(args.out, args.options, args.profile, args.selection, args.causes);
    return args.options->command->write(&args);
}

struct error *write_profile(const struct conversion *conversion, const struct profile *profile,
                            enum exit_status *status)
{
    return use_profile(conversion, profile, write_to, (void *)conversion, status);
}

/* Whatever goes into a pipe may well come out on the terminal that the bar is on. */
void show_progress_of_output(const struct conversion *conversion)
{
    if (output_is_stored(conversion->output))
        progress_begin_output(conversion->progress, conversion->output->name);
    else
        progress_end(conversion->progress);
}
