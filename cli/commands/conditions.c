#include "cli/commands/conditions.h"

#include "cli/commands/growth_gate.h"
#include "cli/terminal/messages.h"

static double percent_lost(const struct profile *profile, size_t first_input, size_t end)
{
    u64 lost = 0, whole = 0, broken = 0, segments = 0;
    for (size_t i = first_input; i < end; i++) {
        const struct input *input = &profile->inputs.items[i];
        lost = add_saturating(lost, input->lost);
        whole = add_saturating(whole, add_saturating(input->lost, input->samples));
        broken += input->trace.broken_segments;
        segments += input->trace.segments;
    }
    return MAX(percent_of(lost, whole), percent_of(broken, segments));
}

static bool flaw_holds(const struct options *options, const struct condition *condition,
                       const struct profile *profile, const struct cause_report *causes,
                       bool in_baseline)
{
    size_t own = profile_own_input_count(profile);
    double percent = condition->measure == MEASURE_LOST
                         ? percent_lost(profile, in_baseline ? own : 0,
                                        in_baseline ? profile->inputs.count : own)
                         : percent_of(condition->measure == MEASURE_UNNAMED ? causes->unnamed
                                                                            : causes->truncated,
                                      causes->total);
    if (condition_is_met(condition, percent))
        log_note(options, profile, "--fail-if %s holds: it is %.2f%%%s", condition->text, percent,
                 in_baseline ? " in the baseline" : "");
    return condition_is_met(condition, percent);
}

bool conditions_hold(const struct options *options, const struct profile *profile,
                     const struct selection *selection, const struct cause_reports *causes)
{
    bool holds = false;
    vec_foreach (condition, &options->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            holds |= growth_holds(options, condition, selection);
        else
            holds |= flaw_holds(options, condition, profile, &causes->own, false) ||
                     (options->spec.bases.count &&
                      flaw_holds(options, condition, profile, &causes->baseline, true));
    }
    return holds;
}

bool conditions_need_baseline(const struct options *options)
{
    vec_foreach (condition, &options->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            return true;
    }
    return false;
}

struct error *conditions_check_inputs(const struct options *options,
                                      const struct selection *selection)
{
    const struct input *unseen = NULL;
    vec_foreach (input, &selection->profile->inputs)
        unseen = unseen || !selection_leaves_out(selection, input) ? unseen : input;
    vec_foreach (condition, &options->conditions) {
        if (unseen && condition->measure != MEASURE_LOST) /* `lost` covers every event */
            return error_create(
                ERROR_INPUT, unseen->name,
                "it has no %s, so --fail-if %s cannot judge it; give --event a name "
                "that all the inputs have, or check it by itself",
                selection->name, condition->text);
        struct error *error = condition->measure == MEASURE_GROWTH
                                  ? growth_check_filters(options, condition, selection)
                                  : NULL;
        if (error)
            return error;
    }
    return NULL;
}
