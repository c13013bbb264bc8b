#include "cli/commands/writing.h"

#include "cli/args/combinations.h"
#include "cli/commands/commands.h"
#include "cli/commands/conditions.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/symbol_messages.h"
#include "profile/analysis/compare/rates.h"
#include "profile/analysis/depth.h"
#include "profile/analysis/edges.h"

enum exit_status status_of_inputs(const struct request *request, const struct profile *profile)
{
    vec_foreach (input, &profile->inputs) {
        if (input->corruption.count &&
            !request->as_perf_to_profile) /* to pprof, any status but 0 is failure */
            return STATUS_CORRUPT;
    }
    return STATUS_DONE;
}

static void survey_causes(struct cause_reports *causes, const struct request *request,
                          const struct selection *selection)
{
    if ((request->load.details & DETAIL_BRANCH_EVENT) && selection_has_branches(selection))
        cause_report_init_for_branches(&causes->own, selection);
    else
        cause_report_init(&causes->own, selection);
    if (request->bases.count)
        cause_report_init(&causes->baseline, selection->baseline);
}

/* There is a selection for each --event, or one for the default. The first is the subject. */
static struct error *select_events(struct selection *selections, const struct request *request,
                                   const struct profile *profile)
{
    const char *first = request->events.count ? request->events.items[0] : NULL;
    struct error *error = selection_init(selections, profile, first, request->by_samples);
    for (size_t i = 1; !error && i < request->events.count; i++)
        error =
            selection_init(&selections[i], profile, request->events.items[i], request->by_samples);
    if (!error && request->per)
        error = selection_divide(selections, request->per);
    if (!error)
        error = selection_compare(selections, first, request->normalizes);
    if (!error)
        error = selection_reconcile_rates(selections, conditions_need_baseline(request));

    bool is_filtered_out = selections->divisor && selections->divisor->is_filtered_out;
    for (size_t i = 0; i < MAX(request->events.count, 1); i++)
        is_filtered_out |= selections[i].is_filtered_out;
    return error && is_filtered_out ? name_the_filters(request, error) : error;
}

/* Only now is it known whether the input was folded text that brings its own baseline. */
static struct error *check_has_baseline(const struct request *request,
                                        const struct selection *selection)
{
    const char *needy = conditions_need_baseline(request) ? "--fail-if growth"
                        : request->normalizes             ? "--normalize"
                        : request->has_change             ? "--change"
                                                          : NULL;
    if (!needy || (selection && selection->baseline))
        return NULL;
    return usage_error("%s needs something to compare with; give --base FILE to folded, flamegraph "
                       "or stats",
                       needy);
}

static bool spells_out_stacks(const struct request *request)
{
    u64 always =
        BIT(COMMAND_FOLDED) | BIT(COMMAND_PPROF) | BIT(COMMAND_CHAINS) | BIT(COMMAND_REPORT);
    return (command_bit(request->command) & always) || request->name_style.reverse ||
           request->name_style.in_time;
}

/* What makes the result other than it seems is said even with -q. */
static void log_about_meaning(const struct request *request, const struct selection *selection)
{
    if (!request->command->shows_all_events)
        log_about_left_out_inputs(selection);
    if (selection->rate_note)
        log_message("%s%s", request->prefix, selection->rate_note);
    if (!request->quiet || conditions_need_baseline(request) || selection_evens_runs(selection))
        log_about_scale(request, selection);
}

static void log_about_selection(const struct request *request, const struct selection *selection,
                                const struct cause_reports *causes)
{
    const struct command *command = request->command;
    if (!request->events.count && !command->shows_all_events)
        log_about_events(request, selection);
    if (selection->profile->inputs.count > 1 && !command->shows_all_events)
        log_about_unused_inputs(selection);
    if (command == &commands[COMMAND_FLAMEGRAPH] || pattern_is_given(&request->keys.functions))
        log_about_missing_stacks(request, selection);
    if (request_shows_lines(request) || request->embeds_source)
        log_about_missing_lines(request, selection);
    if (!command->describes) {
        log_about_causes(request, selection->profile, &causes->own, false);
        log_about_causes(request, selection->profile, &causes->baseline, true);
    }
    if (conditions_need_baseline(request) && !selection_event(selection)->counts_samples)
        log_message(
            "warning: %sthe input does not say how many samples there were, so the noise is "
            "reckoned as if each count were one",
            request->prefix);
}

struct error *use_profile(const struct request *request, const struct profile *profile,
                          profile_user *use, void *context, enum exit_status *status)
{
    size_t count = MAX(request->events.count, 1);
    struct selection *selections = NEW_ARRAY(struct selection, count);
    struct error *error = select_events(selections, request, profile);
    const struct selection *selection = error ? NULL : selections;
    if (error && request->command->describes && !request->events.count) {
        log_message("warning: %s", error->message);
        error_destroy(error);
        error = NULL;
    }
    if (!error)
        error = check_has_baseline(request, selection);
    if (!error && selection && !request->is_silent)
        log_about_meaning(request, selection);
    if (!error && selection)
        error = conditions_check_inputs(request, selection);
    if (!error && request->command->check)
        error = request->command->check(request, selection);
    if (!error && spells_out_stacks(request))
        error = profile_check_depth(profile);

    struct cause_reports causes = {0};
    if (!error && selection && (!request->quiet || request->conditions.count))
        survey_causes(&causes, request, selection);
    if (!error && selection && !request->quiet)
        log_about_selection(request, selection, &causes);
    if (!error)
        error = use(&(struct export_args){NULL, request, profile, selection, count}, context);
    if (!error)
        *status = conditions_hold(request, profile, selection, &causes)
                      ? STATUS_CONDITION
                      : status_of_inputs(request, profile);

    cause_report_deinit(&causes.own);
    cause_report_deinit(&causes.baseline);
    for (size_t i = 0; i < count; i++)
        selection_deinit(&selections[i]);
    free(selections);
    return error;
}

static struct error *write_to(const struct export_args *export_args, void *output)
{
    struct export_args args = *export_args;
    args.out = output_begin(output);
    return args.request->command->write(&args);
}

struct error *write_profile(const struct request *request, const struct profile *profile,
                            struct output *output, enum exit_status *status)
{
    return use_profile(request, profile, write_to, output, status);
}
