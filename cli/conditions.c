#include "cli/conditions.h"

#include "cli/messages.h"
#include "profile/comparison.h"

#include <math.h>

#define GROWTH_SHOWN 5

static bool is_met(const struct condition *condition, double percent)
{
    return percent > condition->percent || (condition->or_equal && percent == condition->percent);
}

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

static bool flaw_holds(const struct request *request, const struct condition *condition,
                       const struct profile *profile, const struct gap_report *gaps,
                       bool in_baseline)
{
    size_t own = profile_own_input_count(profile);
    double percent =
        condition->measure == MEASURE_LOST
            ? percent_lost(profile, in_baseline ? own : 0,
                           in_baseline ? profile->inputs.count : own)
            : percent_of(condition->measure == MEASURE_UNNAMED ? gaps->unnamed : gaps->truncated,
                         gaps->total);
    if (is_met(condition, percent))
        say("%s--fail-if %s holds: it is %.2f%%%s", request->prefix, condition->text, percent,
            in_baseline ? " in the baseline" : "");
    return is_met(condition, percent);
}

static bool growth_holds(const struct request *request, const struct condition *condition,
                         const struct selection *selection)
{
    growth_list list = find_growth(selection);
    size_t count = 0;
    vec_foreach (growth, &list) {
        if (!is_met(condition, growth->percent))
            continue;
        if (!count++)
            say("%s--fail-if %s holds: as a share of the baseline, these totals grew by",
                request->prefix, condition->text);
        const char *name = profile_text(selection->profile, growth->function);
        if (count <= GROWTH_SHOWN && isinf(growth->percent))
            say("      new  %s", name);
        else if (count <= GROWTH_SHOWN)
            say("  %6.2f%%  %s", growth->percent, name);
    }
    if (count > GROWTH_SHOWN)
        say("           and %zu more, which `perfconv stats --change total` lists",
            count - GROWTH_SHOWN);
    vec_deinit(&list);
    return count;
}

bool conditions_hold(const struct request *request, const struct profile *profile,
                     const struct selection *selection, const struct gap_reports *gaps)
{
    bool holds = false;
    vec_foreach (condition, &request->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            holds |= growth_holds(request, condition, selection);
        else
            holds |= flaw_holds(request, condition, profile, &gaps->own, false) ||
                     (request->bases.count &&
                      flaw_holds(request, condition, profile, &gaps->baseline, true));
    }
    return holds;
}

bool conditions_need_baseline(const struct request *request)
{
    vec_foreach (condition, &request->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            return true;
    }
    return false;
}

struct error *conditions_check_inputs(const struct request *request,
                                      const struct selection *selection)
{
    const struct input *unseen = NULL;
    vec_foreach (input, &selection->profile->inputs)
        unseen = unseen || !selection_leaves_out(selection, input) ? unseen : input;
    vec_foreach (condition, &request->conditions) {
        if (unseen && condition->measure != MEASURE_LOST) /* which counts every event */
            return error_create(
                ERROR_INPUT, unseen->name,
                "it has no %s, so --fail-if %s cannot judge it; give --event a name "
                "that all the inputs have, or check it by itself",
                selection->name, condition->text);
    }
    return NULL;
}
