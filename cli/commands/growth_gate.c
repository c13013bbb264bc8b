#include "cli/commands/growth_gate.h"

#include "cli/terminal/messages.h"
#include "profile/analysis/compare/growth.h"
#include "profile/analysis/compare/run_variance.h"

#include <math.h>

#define FUNCTIONS_SHOWN 5

/* An ancestor with more of the whole than this is in most stacks, so naming it is no help. */
#define COMMON_ANCESTOR_SHARE 0.75

typedef VEC(const struct growth *) growth_list;

static bool trips(const struct condition *condition, const struct growth *growth)
{
    return growth->exemption == EXEMPT_NONE && condition_is_met(condition, growth->percent);
}

static bool any_trips(const struct condition *condition, const struct growth_report *report)
{
    bool any = trips(condition, &report->whole);
    vec_foreach (growth, &report->functions)
        any |= trips(condition, growth);
    return any;
}

/* Whether samples are filtered by label or by time, as opposed to by function. */
static bool filters_contexts(const struct options *options)
{
    const struct filter *filter = &options->spec.load.filter;
    return filter_has_labels(filter) || filter_has_time(filter);
}

/*
 * The name of a run that the filters emptied, or NULL. Such a run would count as one that cost
 * nothing.
 */
static const char *find_emptied_run(const struct selection *side)
{
    const struct profile *profile = side->profile;
    struct weight *weights = weigh_runs(side);
    const char *name = NULL;
    for (size_t i = 0; !name && i < profile->inputs.count; i++) {
        if (selection_has_run(side, &profile->inputs.items[i]) && weight_is_zero(weights[i]))
            name = profile->inputs.items[i].name;
    }
    free(weights);
    return name;
}

struct error *growth_check_filters(const struct options *options, const struct condition *condition,
                                   const struct selection *selection)
{
    /* A side that --focus empties is no fault: the function is new, or is gone. */
    if (!filters_contexts(options))
        return NULL;
    const char *name = find_emptied_run(selection);
    name = name ? name : find_emptied_run(selection->baseline);
    if (!name)
        return NULL;

    const struct filter *filter = &options->spec.load.filter;
    const char *remedy =
        "`perfconv info` shows its duration, and `perfconv stats --by cpu` its CPUs";
    if (filter->pids.count || filter->tids.count)
        remedy = "ids differ from run to run, so give those of every run, or use --comms";
    else if (filter->comms.count)
        remedy = "give --comms the names of its threads too, with which `perfconv folded` starts "
                 "each line";
    else if (filter->conditions.count)
        remedy = "`perfconv stats --by LABEL` lists the values that it has";
    struct out filters = {0};
    write_filter_names(&filters, options);
    struct error *error = error_create(
        ERROR_INPUT, name, "no samples match the filters (%s), so --fail-if %s cannot judge it; %s",
        out_string(&filters), condition->text, remedy);
    out_deinit(&filters);
    return error;
}

/*
 * The functions that tripped the gate by their own growth. If there are none, the growth is spread
 * over functions that are each under the limit. The list then has the innermost function that
 * tripped the gate, followed by those functions.
 */
static growth_list choose_functions(const struct condition *condition,
                                    const struct growth_report *report)
{
    growth_list chosen = {0};
    const struct growth *innermost = NULL;
    vec_foreach (growth, &report->functions) {
        if (!trips(condition, growth))
            continue;
        if (!growth->is_ancestor || condition_is_met(condition, growth->own_percent))
            vec_push(&chosen, growth);
        if (!innermost || growth->share < innermost->share)
            innermost = growth;
    }
    if (chosen.count)
        return chosen;
    if (innermost &&
        (!trips(condition, &report->whole) || innermost->share < COMMON_ANCESTOR_SHARE))
        vec_push(&chosen, innermost);
    vec_foreach (growth, &report->functions) {
        if (growth->exemption == EXEMPT_NONE && !growth->is_ancestor)
            vec_push(&chosen, growth);
    }
    return chosen;
}

static void log_growth(double percent, const char *name)
{
    if (isinf(percent))
        log_message("      new  %s", name);
    else
        log_message("  %6.2f%%  %s", percent, name);
}

static void log_what_grew(const struct options *options, const struct condition *condition,
                          const struct selection *selection, const struct growth_report *report)
{
    growth_list chosen = choose_functions(condition, report);
    if (trips(condition, &report->whole) && !isinf(report->whole.percent))
        log_note(options, selection->profile, "--fail-if %s holds: the whole grew by %.2f%%%s",
                 condition->text, report->whole.percent,
                 chosen.count ? "; as a share of the baseline, these totals grew by"
                              : ", and no one function stands out");
    else
        log_note(options, selection->profile,
                 "--fail-if %s holds: as a share of the baseline, these totals grew by",
                 condition->text);
    for (size_t i = 0; i < MIN(chosen.count, FUNCTIONS_SHOWN); i++)
        log_growth(chosen.items[i]->percent,
                   profile_text(selection->profile, chosen.items[i]->function));
    if (chosen.count > FUNCTIONS_SHOWN)
        log_message("           and %zu more, which `perfconv stats --base` lists",
                    chosen.count - FUNCTIONS_SHOWN);
    vec_deinit(&chosen);

    if (report->is_uniform && !selection_event(selection)->is_exact &&
        MIN(selection->run_count, selection->baseline->run_count) < 2)
        log_note(
            options, selection->profile,
            "everything grew alike, as it does on a busier machine; give each side several runs "
            "to tell that from a regression, or compare shares with --normalize");
}

/*
 * Of the functions that grew beyond the limit with this exemption, the one that grew most in
 * itself; or NULL.
 */
static const struct growth *find_exempt(const struct condition *condition,
                                        const struct growth_report *report,
                                        enum exemption exemption)
{
    vec_foreach (growth, &report->functions) {
        if (growth->exemption == exemption && condition_is_met(condition, growth->percent) &&
            (exemption == EXEMPT_MOVED || !growth->is_ancestor))
            return growth;
    }
    return NULL;
}

/* A table shows such growth, so a gate that passed over it in silence would seem to be broken. */
static void log_what_passed(const struct options *options, const struct condition *condition,
                            const struct selection *selection, const struct growth_report *report)
{
    const struct growth *varied = find_exempt(condition, report, EXEMPT_RUNS),
                        *moved = find_exempt(condition, report, EXEMPT_MOVED);
    bool whole_varied = report->whole.exemption == EXEMPT_RUNS &&
                        condition_is_met(condition, report->whole.percent);
    if (whole_varied || varied)
        log_warning(
            options, selection->profile,
            "%s grew by %.2f%% of the baseline, but the runs vary too much for "
            "--fail-if %s to hold; record more runs, or if the files are parts of one run, merge "
            "each side with `perfconv pprof`",
            whole_varied ? "the whole" : profile_text(selection->profile, varied->function),
            whole_varied ? report->whole.percent : varied->percent, condition->text);
    if (moved && !options->log.quiet)
        log_note(
            options, selection->profile,
            "the total of %s grew by %.2f%% of the baseline, which --fail-if %s does not count, "
            "since the baseline had the same calls under another caller",
            profile_text(selection->profile, moved->function), moved->percent, condition->text);
}

bool growth_holds(const struct options *options, const struct condition *condition,
                  const struct selection *selection)
{
    struct growth_report report;
    growth_report_init(&report, selection);
    bool holds = any_trips(condition, &report);
    if (holds)
        log_what_grew(options, condition, selection, &report);
    else
        log_what_passed(options, condition, selection, &report);
    growth_report_deinit(&report);
    return holds;
}
