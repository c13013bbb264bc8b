#include "profile/analysis/compare/rates.h"

#include "base/text.h"
#include "profile/event_names.h"

/* How the selected event was sampled in one input. If neither number is set, that is not known. */
struct rate {
    const struct input *input;
    u64 frequency, period;
    bool lacks_periods;
};

typedef VEC(struct rate) rate_list;

/* What an input's rows show of its periods. */
struct observed_period {
    u64 period;
    bool has_rows, varies;
};

static struct observed_period *observe_periods(const struct selection *side)
{
    const struct profile *profile = side->profile;
    struct observed_period *by_input = NEW_ARRAY(struct observed_period, profile->inputs.count);
    vec_foreach (row, &profile->rows) {
        if (!selection_has(side, &row->key) || !row->weight.samples)
            continue;
        struct observed_period *seen = &by_input[profile->contexts.items[row->key.context].input];
        u64 period = row->weight.period / row->weight.samples;
        seen->varies |=
            row->weight.period % row->weight.samples || (seen->has_rows && period != seen->period);
        seen->period = period;
        seen->has_rows = true;
    }
    return by_input;
}

static bool is_clock(const struct selection *side)
{
    return event_name_matches(side->name, "cpu-clock") ||
           event_name_matches(side->name, "task-clock");
}

/* Whether perf's command line has this number as a period, as in "-c 1000". */
static bool names_period(const char *command_line, u64 period)
{
    static const char *const options[] = {" -c", " --count", "period"};
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        for (const char *at = command_line; (at = strstr(at, options[i]));) {
            at += strlen(options[i]);
            if (strtoull(at + (*at == '='), NULL, 10) == period)
                return true;
        }
    }
    return false;
}

/*
 * A pprof profile has no perf_event_attr. If it was made from a recording without periods, then
 * every sample weighs as much as the frequency. For a clock this shows in the unit, which is then a
 * count instead of a time. For other events it shows only in the command line, which is in the
 * profile's comments.
 */
static struct rate rate_of_pprof(const struct selection *side, const struct input *input,
                                 u64 period)
{
    const char *unit = profile_text(side->profile, selection_event(side)->key.unit),
               *command_line = input->command_line ? input->command_line : "";
    bool lacks_periods = is_clock(side) ? text_equal(unit, UNIT_COUNT)
                                        : period && strstr(command_line, " --no-period") &&
                                              !names_period(command_line, period);
    return lacks_periods ? (struct rate){.input = input, .frequency = period, .lacks_periods = true}
                         : (struct rate){.input = input, .period = period};
}

/* `period` is the one that all the input's samples have, or 0. */
static struct rate rate_of(const struct selection *side, const struct input *input, u64 period)
{
    vec_foreach (sampling, &input->sampling) {
        if (!side->events[sampling->event])
            continue;
        if (sampling->lacks_periods || (sampling->frequency && sampling->source != SOURCE_CLOCK))
            return (struct rate){.input = input,
                                 .frequency = sampling->frequency,
                                 .lacks_periods = sampling->lacks_periods};
        /* The kernel turns a clock's frequency into a fixed period. */
        u64 asked = sampling->frequency ? NS_PER_SECOND / sampling->frequency : sampling->period;
        return (struct rate){.input = input, .period = period ? period : asked};
    }
    return rate_of_pprof(side, input, period);
}

/* Adds the rate of each input that has samples on this side. */
static void add_rates(rate_list *rates, const struct selection *side)
{
    struct observed_period *seen = observe_periods(side);
    for (size_t i = 0; i < side->profile->inputs.count; i++) {
        if (seen[i].has_rows)
            vec_push(rates, rate_of(side, &side->profile->inputs.items[i],
                                    seen[i].varies ? 0 : seen[i].period));
    }
    free(seen);
}

static bool is_known(const struct rate *rate)
{
    return rate->frequency || rate->period;
}

/* The first rate between `first` and `end` that differs from `first` or is unknown; or NULL. */
static const struct rate *find_different(const struct rate *first, const struct rate *end)
{
    for (const struct rate *rate = first + 1; rate < end; rate++) {
        if (!is_known(rate) || rate->frequency != first->frequency || rate->period != first->period)
            return rate;
    }
    return NULL;
}

static void write_rate(struct out *out, const struct selection *selection, const struct rate *rate)
{
    out_printf(out, "%s was sampled ", rate->input->name);
    if (rate->frequency)
        out_printf(out, "at %" PRIu64 " Hz", rate->frequency);
    else if (rate->period && is_clock(selection))
        out_printf(out, "at %.6g Hz", (double)NS_PER_SECOND / (double)rate->period);
    else if (rate->period)
        out_printf(out, "with a period of %" PRIu64, rate->period);
    else
        out_text(out, "at an unknown rate");
}

/* The caller frees it. */
static char *describe_rates(const struct selection *selection, const struct rate *one,
                            const struct rate *other)
{
    struct out text = {0};
    write_rate(&text, selection, one);
    out_text(&text, " and ");
    write_rate(&text, selection, other);
    char *copy = mem_strdup(out_string(&text));
    out_deinit(&text);
    return copy;
}

static void set_weight(struct selection *selection, bool by_samples)
{
    selection->by_samples = selection->baseline->by_samples = by_samples;
    if (selection->divisor)
        selection->divisor->by_samples =
            by_samples && selection_event(selection->divisor)->counts_samples;
}

/* The rates before `baseline` are the inputs', and the rest are the baseline's. */
static struct error *reconcile(struct selection *selection, const rate_list *rates,
                               const struct rate *baseline, bool must_be_certain)
{
    const struct rate *own = rates->items, *end = own + rates->count,
                      *different = find_different(own, end);
    size_t without_periods = 0;
    bool all_are_known = true;
    vec_foreach (rate, rates) {
        without_periods += rate->lacks_periods;
        all_are_known &= is_known(rate);
    }
    if (!without_periods && (!selection->by_samples || !(all_are_known || must_be_certain)))
        return NULL;
    if (!different) {
        if (!selection->by_samples && without_periods < rates->count) {
            set_weight(selection, true);
            selection->rate_note =
                mem_strdup("some of the recordings have no periods, so sample counts are compared");
        }
        return NULL;
    }

    bool each_side_has_one_rate = !find_different(own, baseline) && !find_different(baseline, end);
    if (selection->normalizes && each_side_has_one_rate) {
        selection->has_incomparable_totals = true;
        return NULL;
    }
    char *both = describe_rates(selection, own, different);
    struct error *error = NULL;
    if (!without_periods) {
        set_weight(selection, false);
        selection->rate_note =
            mem_printf("%s, so periods are compared instead of sample counts", both);
    } else if (is_clock(selection) && each_side_has_one_rate && own->frequency &&
               baseline->frequency) {
        set_weight(selection, true);
        selection->frequency = own->frequency;
        selection->baseline->frequency = baseline->frequency;
        selection->rate_note = mem_printf(
            "%s, so the baseline's samples are scaled to %" PRIu64 " Hz", both, own->frequency);
    } else {
        error = error_create(ERROR_INPUT, NULL,
                             "%s, and without periods the sample counts cannot be compared; record "
                             "them all at one frequency (-F), or all without --no-period",
                             both);
    }
    free(both);
    return error;
}

struct error *selection_reconcile_rates(struct selection *selection, bool must_be_certain)
{
    const struct selection *baseline = selection->baseline;
    if (!baseline || !selection_event(selection)->counts_samples ||
        !selection_event(baseline)->counts_samples || selection_event(selection)->is_exact)
        return NULL;
    rate_list rates = {0};
    add_rates(&rates, selection);
    size_t own_count = rates.count;
    add_rates(&rates, baseline);
    struct error *error = NULL;
    if (own_count && own_count < rates.count)
        error = reconcile(selection, &rates, rates.items + own_count, must_be_certain);
    vec_deinit(&rates);
    return error;
}
