/* Scales, divides and formats the weights of a selection. See selection.h. */
#include "base/text.h"
#include "profile/selection.h"
#include "profile/units.h"

#include <math.h>

bool selection_scales_by_runs(const struct selection *selection)
{
    const struct selection *baseline = selection->baseline;
    return baseline && !selection->normalizes && selection->run_count && baseline->run_count &&
           selection->run_count != baseline->run_count;
}

struct fraction {
    u64 numerator, denominator;
};

static struct fraction baseline_scale(const struct selection *selection)
{
    if (selection->normalizes)
        return (struct fraction){.numerator = selection_value(selection, selection->total),
                                 .denominator =
                                     selection_value(selection, selection->baseline->total)};
    struct fraction scale = {.numerator = 1, .denominator = 1};
    if (selection_scales_by_runs(selection))
        scale = (struct fraction){.numerator = selection->run_count,
                                  .denominator = selection->baseline->run_count};
    if (selection->frequency)
        scale = (struct fraction){
            .numerator = multiply_saturating(scale.numerator, selection->frequency),
            .denominator = multiply_saturating(scale.denominator, selection->baseline->frequency)};
    return scale;
}

double selection_scale(const struct selection *selection)
{
    struct fraction scale = baseline_scale(selection);
    return (double)scale.numerator / (double)scale.denominator;
}

u64 selection_baseline_value(const struct selection *selection, struct weight weight)
{
    struct fraction scale = baseline_scale(selection);
    u64 value = selection_value(selection, weight);
    if (scale.numerator == scale.denominator)
        return value;
    /* The whole must scale to the whole, even where the product is rounded. */
    if (value == scale.denominator)
        return scale.numerator;
    return (u64)fminl((long double)value * scale.numerator / scale.denominator, INT64_MAX);
}

double selection_in_units(const struct selection *selection, double value)
{
    return value / pow(10, selection_decimals(selection));
}

double selection_ratio(const struct selection *selection, struct weight weight,
                       const struct selection *divisor, struct weight divisor_weight)
{
    double denominator =
        selection_in_units(divisor, (double)selection_value(divisor, divisor_weight));
    double numerator = selection_in_units(selection, (double)selection_value(selection, weight));
    return denominator ? numerator / denominator : NAN;
}

const char *selection_unit(const struct selection *selection)
{
    return selection->by_samples
               ? UNIT_COUNT
               : profile_text(selection->profile, selection_event(selection)->key.unit);
}

u32 selection_decimals(const struct selection *selection)
{
    return selection->by_samples ? 0 : selection_event(selection)->decimals;
}

void selection_write_value(const struct selection *selection, struct out *out, u64 value)
{
    text_fixed_point(out, value, selection_decimals(selection));
}

void selection_write_readable(const struct selection *selection, struct out *out, u64 value)
{
    if (unit_write_amount(out, selection_unit(selection),
                          selection_in_units(selection, (double)value)))
        return;
    if (selection_decimals(selection))
        selection_write_value(selection, out, value);
    else
        text_grouped(out, value);
}

/* A count needs no unit, and a time or a size is written with one already. */
static void write_unit(const struct selection *selection, struct out *out)
{
    const char *unit = selection_unit(selection);
    if (!*unit || text_equal(unit, UNIT_COUNT) || unit_is_time_or_size(unit))
        return;
    out_char(out, ' ');
    text_escape(out, unit, NULL);
}

void selection_write_summary(const struct selection *selection, struct out *out)
{
    struct weight total = selection->total;
    text_escape(out, selection->name, NULL);
    out_text(out, ": ");
    bool in_samples = selection->by_samples && !selection_event(selection)->is_exact;
    if (!in_samples) {
        selection_write_readable(selection, out, selection_value(selection, total));
        write_unit(selection, out);
    }
    /* If every occurrence was sampled, the number of samples would only repeat the count. */
    bool repeats =
        total.period == total.samples && text_equal(selection_unit(selection), UNIT_COUNT);
    if (in_samples || (selection_shows_samples(selection) && !repeats)) {
        out_text(out, in_samples ? "" : " in ");
        text_count(out, total.samples, "sample");
    }
}
