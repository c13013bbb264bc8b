#include "cli/commands/conditions.h"

#include "cli/commands/growth_gate.h"
#include "cli/terminal/messages.h"
#include "exporters/common/markdown.h"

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

/* How much is lost, unnamed or truncated on one side. */
struct flaw {
    double percent;
    bool in_baseline;
};

static struct flaw measure_side(const struct condition *condition, const struct profile *profile,
                                const struct cause_report *causes, bool in_baseline)
{
    size_t own = profile_own_input_count(profile);
    double percent = condition->measure == MEASURE_LOST
                         ? percent_lost(profile, in_baseline ? own : 0,
                                        in_baseline ? profile->inputs.count : own)
                         : percent_of(condition->measure == MEASURE_UNNAMED ? causes->unnamed
                                                                            : causes->truncated,
                                      causes->total);
    return (struct flaw){.percent = percent, .in_baseline = in_baseline};
}

/* The flaw of the inputs, unless only that of the baseline meets the condition. */
static struct flaw measure_flaw(const struct options *options, const struct condition *condition,
                                const struct profile *profile, const struct cause_reports *causes)
{
    struct flaw own = measure_side(condition, profile, &causes->own, false);
    if (condition_is_met(condition, own.percent) || !options->spec.bases.count)
        return own;
    struct flaw baseline = measure_side(condition, profile, &causes->baseline, true);
    return condition_is_met(condition, baseline.percent) ? baseline : own;
}

static bool flaw_holds(const struct options *options, const struct condition *condition,
                       const struct profile *profile, struct flaw flaw)
{
    bool holds = condition_is_met(condition, flaw.percent);
    if (holds)
        log_note(options, profile, "--fail-if %s is met: the value is %.2f%%%s", condition->text,
                 flaw.percent, flaw.in_baseline ? " in the baseline" : "");
    return holds;
}

bool conditions_hold(const struct options *options, const struct profile *profile,
                     const struct selection *selection, const struct cause_reports *causes)
{
    bool holds = false;
    vec_foreach (condition, &options->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            holds |= growth_holds(options, condition, selection);
        else
            holds |= flaw_holds(options, condition, profile,
                                measure_flaw(options, condition, profile, causes));
    }
    return holds;
}

static bool write_flaw_verdict(struct out *out, const struct condition *condition, struct flaw flaw)
{
    bool holds = condition_is_met(condition, flaw.percent);
    markdown_write_code(out, condition->text, IN_PARAGRAPH);
    out_printf(out, " %s: the value is %.2f%%%s.\n", holds ? "is met" : "found no problem",
               flaw.percent, flaw.in_baseline ? " in the baseline" : "");
    return holds;
}

void conditions_write_verdict(struct out *out, const struct options *options,
                              const struct profile *profile, const struct selection *selection,
                              const struct cause_reports *causes)
{
    struct out findings = {0};
    bool holds = false;
    vec_foreach (condition, &options->conditions) {
        if (condition->measure == MEASURE_GROWTH)
            holds |= growth_write_verdict(&findings, condition, selection);
        else
            holds |= write_flaw_verdict(&findings, condition,
                                        measure_flaw(options, condition, profile, causes));
        out_char(&findings, '\n');
    }
    out_printf(out, "## Performance check %s\n\n%s", holds ? "failed" : "passed",
               out_string(&findings));
    out_deinit(&findings);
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
                "this input has no %s, so --fail-if %s cannot check it; give --event an event that "
                "all the inputs have, or check this input separately",
                selection->name, condition->text);
        struct error *error = condition->measure == MEASURE_GROWTH
                                  ? growth_check_filters(options, condition, selection)
                                  : NULL;
        if (error)
            return error;
    }
    return NULL;
}
