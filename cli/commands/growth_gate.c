#include "cli/commands/growth_gate.h"

#include "base/text.h"
#include "cli/terminal/messages.h"
#include "exporters/common/markdown.h"
#include "profile/analysis/compare/growth.h"
#include "profile/analysis/compare/run_variance.h"

#include <math.h>

#define FUNCTIONS_SHOWN 5

/* An ancestor with more of the whole than this is in most stacks, so naming it is no help. */
#define COMMON_ANCESTOR_SHARE 0.75

#define GREW_ALIKE                                                                                 \
    "grew by about the same proportion, which can mean that the machine was busier; to rule that " \
    "out, record several runs of each side, or compare percentages with --normalize"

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
        remedy = "process and thread IDs differ from run to run, so list those of every run, or "
                 "use --comms";
    else if (filter->comms.count)
        remedy = "add this input's thread names to --comms; each line of `perfconv folded` starts "
                 "with one";
    else if (filter->conditions.count)
        remedy = "`perfconv stats --by LABEL` lists the values of a label";
    struct out filters = {0};
    write_filter_names(&filters, options);
    struct error *error = error_create(
        ERROR_INPUT, name,
        "no samples match the filters (%s), so --fail-if %s cannot check this input; %s",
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

static void log_growth(const struct growth *growth, const char *name)
{
    if (isinf(growth->percent))
        log_message("  %s is new", name);
    else if (isinf(growth->rate))
        log_message("  %s is new, and adds %.2f%% to the whole", name, growth->percent);
    else
        log_message("  %s grew by %.2f%%, which adds %.2f%% to the whole", name, growth->rate,
                    growth->percent);
}

static bool may_be_a_busier_machine(const struct selection *selection,
                                    const struct growth_report *report)
{
    return report->is_uniform && !selection_event(selection)->is_exact &&
           MIN(selection->run_count, selection->baseline->run_count) < 2;
}

static void log_what_grew(const struct options *options, const struct condition *condition,
                          const struct selection *selection, const struct growth_report *report)
{
    growth_list chosen = choose_functions(condition, report);
    if (trips(condition, &report->whole) && !isinf(report->whole.percent))
        log_note(
            options, selection->profile, "--fail-if %s is met: the overall cost grew by %.2f%%%s",
            condition->text, report->whole.percent,
            chosen.count ? ", because of these functions:" : ", and no single function stands out");
    else
        log_note(options, selection->profile,
                 "--fail-if %s is met, because of these functions:", condition->text);
    for (size_t i = 0; i < MIN(chosen.count, FUNCTIONS_SHOWN); i++)
        log_growth(chosen.items[i], profile_text(selection->profile, chosen.items[i]->function));
    if (chosen.count > FUNCTIONS_SHOWN)
        log_message("  and %zu more, which `perfconv stats --base` lists",
                    chosen.count - FUNCTIONS_SHOWN);
    vec_deinit(&chosen);

    if (may_be_a_busier_machine(selection, report))
        log_note(options, selection->profile, "everything " GREW_ALIKE);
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

static bool whole_varies(const struct condition *condition, const struct growth_report *report)
{
    return report->whole.exemption == EXEMPT_RUNS &&
           condition_is_met(condition, report->whole.percent);
}

/* A table shows such growth, so a gate that passed over it in silence would seem to be broken. */
static void log_what_passed(const struct options *options, const struct condition *condition,
                            const struct selection *selection, const struct growth_report *report)
{
    const struct growth *varied = find_exempt(condition, report, EXEMPT_RUNS),
                        *moved = find_exempt(condition, report, EXEMPT_MOVED);
    bool whole_varied = whole_varies(condition, report);
    if (whole_varied || varied)
        log_warning(options, selection->profile,
                    "%s grew by %.2f%% of the baseline, but the runs vary too much for --fail-if "
                    "%s to count it; record more runs, or, if the files are parts of one run, "
                    "merge each side first with `perfconv pprof`",
                    whole_varied ? "the overall cost"
                                 : profile_text(selection->profile, varied->function),
                    whole_varied ? report->whole.percent : varied->percent, condition->text);
    if (moved && !options->log.quiet)
        log_note(options, selection->profile,
                 "the total cost of %s grew by %.2f%% of the baseline, but --fail-if %s does not "
                 "count that, because the baseline made the same calls from another caller",
                 profile_text(selection->profile, moved->function), moved->percent,
                 condition->text);
    if (!whole_varied && !varied && !moved && !options->log.quiet)
        log_note(options, selection->profile, "--fail-if %s found no regression", condition->text);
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

static void add_growth_cell(struct grid *grid, double percent)
{
    if (isinf(percent)) {
        grid_text(grid, "new");
        return;
    }
    out_char(&grid->scratch, '+');
    text_rounded(&grid->scratch, percent, 2);
    out_char(&grid->scratch, '%');
    grid_take_scratch(grid);
}

static void write_functions(struct out *out, const struct profile *profile,
                            const growth_list *chosen)
{
    struct grid grid;
    grid_init(&grid, FORMAT_MARKDOWN, false);
    grid_add_name_column(&grid, "function");
    grid_add_number_column(&grid, "total growth");
    grid_add_number_column(&grid, "total of whole");
    for (size_t i = 0; i < MIN(chosen->count, FUNCTIONS_SHOWN); i++) {
        grid_text(&grid, profile_text(profile, chosen->items[i]->function));
        add_growth_cell(&grid, chosen->items[i]->rate);
        add_growth_cell(&grid, chosen->items[i]->percent);
    }
    grid_write_section(&grid, out, NULL, 0, 0);
    grid_deinit(&grid);
    if (chosen->count > FUNCTIONS_SHOWN)
        out_printf(out, "\n… and %zu more\n", chosen->count - FUNCTIONS_SHOWN);
}

static void write_what_grew(struct out *out, const struct condition *condition,
                            const struct selection *selection, const struct growth_report *report)
{
    growth_list chosen = choose_functions(condition, report);
    out_text(out, chosen.count
                      ? " is met, because of these functions:\n"
                      : " is met by the overall cost, and no single function stands out.\n");
    write_functions(out, selection->profile, &chosen);
    vec_deinit(&chosen);
    if (may_be_a_busier_machine(selection, report))
        out_text(out, "\nEverything " GREW_ALIKE ".\n");
}

static void write_what_passed(struct out *out, const struct condition *condition,
                              const struct selection *selection, const struct growth_report *report)
{
    const struct growth *moved = find_exempt(condition, report, EXEMPT_MOVED);
    out_text(out, " found no regression.");
    if (whole_varies(condition, report) || find_exempt(condition, report, EXEMPT_RUNS))
        out_text(out, " Some growth is over the limit, but the runs vary too much to tell it from "
                      "noise; record more runs.");
    if (moved) {
        out_text(out, " The growth of ");
        markdown_write_code(out, profile_text(selection->profile, moved->function), IN_PARAGRAPH);
        out_text(out,
                 " does not count, because the baseline made the same calls from another caller.");
    }
    out_char(out, '\n');
}

bool growth_write_verdict(struct out *out, const struct condition *condition,
                          const struct selection *selection)
{
    struct growth_report report;
    growth_report_init(&report, selection);
    bool holds = any_trips(condition, &report);
    markdown_write_code(out, condition->text, IN_PARAGRAPH);
    (holds ? write_what_grew : write_what_passed)(out, condition, selection, &report);
    growth_report_deinit(&report);
    return holds;
}
