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
        if (input->damage.count &&
            !request->as_perf_to_profile) /* to pprof, any status but 0 is failure */
            return STATUS_DAMAGED;
    }
    return STATUS_DONE;
}

static void survey_gaps(struct gap_reports *gaps, const struct request *request,
                        const struct selection *selection)
{
    if ((request->load.details & DETAIL_BRANCH_EVENT) && selection_has_branches(selection))
        gap_report_init_for_branches(&gaps->own, selection);
    else
        gap_report_init(&gaps->own, selection);
    if (request->bases.count)
        gap_report_init(&gaps->baseline, selection->baseline);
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
    return (command_bit(request->command) & always) || request->labels.reverse ||
           request->labels.in_time;
}

/* What makes the result other than it seems is said even with -q. */
static void say_about_meaning(const struct request *request, const struct selection *selection)
{
    if (!request->command->shows_all_events)
        say_about_left_out_inputs(selection);
    if (selection->rate_note)
        say("%s%s", request->prefix, selection->rate_note);
    if (!request->quiet || conditions_need_baseline(request) || selection_evens_runs(selection))
        say_about_scale(request, selection);
}

static void say_about_selection(const struct request *request, const struct selection *selection,
                                const struct gap_reports *gaps)
{
    const struct command *command = request->command;
    if (!request->events.count && !command->shows_all_events)
        say_about_events(request, selection);
    if (selection->profile->inputs.count > 1 && !command->shows_all_events)
        say_about_unused_inputs(selection);
    if (command == &commands[COMMAND_FLAMEGRAPH] || pattern_is_given(&request->keys.functions))
        say_about_missing_stacks(request, selection);
    if (request_shows_lines(request) || request->embeds_source)
        say_about_missing_lines(request, selection);
    if (!command->describes) {
        say_about_gaps(request, selection->profile, &gaps->own, false);
        say_about_gaps(request, selection->profile, &gaps->baseline, true);
    }
    if (conditions_need_baseline(request) && !selection_event(selection)->counts_samples)
        say("warning: %sthe input does not say how many samples there were, so the noise is "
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
        say("warning: %s", error->message);
        error_destroy(error);
        error = NULL;
    }
    if (!error)
        error = check_has_baseline(request, selection);
    if (!error && selection && !request->is_silent)
        say_about_meaning(request, selection);
    if (!error && selection)
        error = conditions_check_inputs(request, selection);
    if (!error && request->command->check)
        error = request->command->check(request, selection);
    if (!error && spells_out_stacks(request))
        error = profile_check_depth(profile);

    struct gap_reports gaps = {0};
    if (!error && selection && (!request->quiet || request->conditions.count))
        survey_gaps(&gaps, request, selection);
    if (!error && selection && !request->quiet)
        say_about_selection(request, selection, &gaps);
    if (!error)
        error = use(&(struct assignment){NULL, request, profile, selection, count}, context);
    if (!error)
        *status = conditions_hold(request, profile, selection, &gaps)
                      ? STATUS_CONDITION
                      : status_of_inputs(request, profile);

    gap_report_deinit(&gaps.own);
    gap_report_deinit(&gaps.baseline);
    for (size_t i = 0; i < count; i++)
        selection_deinit(&selections[i]);
    free(selections);
    return error;
}

static struct error *write_to(const struct assignment *assignment, void *output)
{
    struct assignment job = *assignment;
    job.out = output_begin(output);
    return job.request->command->write(&job);
}

struct error *write_profile(const struct request *request, const struct profile *profile,
                            struct output *output, enum exit_status *status)
{
    return use_profile(request, profile, write_to, output, status);
}
