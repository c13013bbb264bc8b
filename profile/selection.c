#include "profile/selection.h"

#include "base/text.h"
#include "profile/empty_input.h"
#include "profile/event_names.h"

#define LISTED_EVENT_LIMIT 12

static const char *name_of(const struct profile *profile, size_t event)
{
    return profile_text(profile, profile->events.items[event].key.name);
}

static bool has_samples(const struct event *event)
{
    return !weight_is_zero(event->recorded);
}

/* A selection holds either events of the baseline or events of the other inputs, never both. */
static bool can_select(const struct selection *selection, size_t event)
{
    return selection->profile->events.items[event].key.in_baseline == selection->in_baseline;
}

static const char *inputs_name(const struct selection *selection)
{
    return selection->in_baseline ? profile_baseline_name(selection->profile)
                                  : profile_inputs_name(selection->profile);
}

static bool are_core_kinds(const struct profile *profile, size_t one, size_t other)
{
    return profile->events.items[one].key.unit == profile->events.items[other].key.unit &&
           event_names_are_core_kinds(name_of(profile, one), name_of(profile, other));
}

static void select_event(struct selection *selection, size_t event)
{
    if (!selection->event_count++)
        selection->first_event = event;
    selection->events[event] = true;
    weight_add(&selection->total, selection->profile->events.items[event].kept);
}

static void select_with_core_kinds(struct selection *selection, size_t event)
{
    const struct profile *profile = selection->profile;
    select_event(selection, event);
    for (size_t i = 0; i < profile->events.count; i++) {
        if (can_select(selection, i) && are_core_kinds(profile, event, i) &&
            profile->events.items[i].key.name_ordinal ==
                profile->events.items[event].key.name_ordinal)
            select_event(selection, i);
    }
}

static bool repeats_a_name(const struct selection *selection, size_t event)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < event; i++) {
        if (can_select(selection, i) &&
            profile->events.items[i].key.name == profile->events.items[event].key.name)
            return true;
    }
    return false;
}

static void write_events(const struct selection *selection, struct out *out, bool only_others)
{
    const struct profile *profile = selection->profile;
    size_t listed = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        bool is_shown = selection->events[i] ||
                        (selection->baseline && selection->baseline->events[i]) ||
                        (selection->divisor && selection->divisor->events[i]);
        bool is_other =
            !is_shown && profile->events.items[i].weight_problem == EMPTY_TEXT &&
            (has_samples(&profile->events.items[i]) || profile->events.items[i].is_unloaded);
        if (can_select(selection, i) && (is_other || !only_others) &&
            listed++ < LISTED_EVENT_LIMIT) {
            out_printf(out, "%s%s", listed > 1 ? ", " : "", name_of(profile, i));
            if (repeats_a_name(selection, i))
                out_printf(out, " (as --event %zu)", i);
        }
    }
    if (listed > LISTED_EVENT_LIMIT)
        out_printf(out, " and %zu more that `perfconv info` lists", listed - LISTED_EVENT_LIMIT);
}

void selection_write_others(const struct selection *selection, struct out *out)
{
    write_events(selection, out, true);
}

static struct error *event_error(const struct selection *selection, const char *problem,
                                 const char *wanted)
{
    struct out events = {0};
    write_events(selection, &events, false);
    struct error *error = error_create(
        ERROR_INPUT, inputs_name(selection),
        selection->in_baseline ? "%s '%s' to compare with, only %s; record the same event on both "
                                 "sides, and keep the baseline as perf.data or pprof"
                               : "%s '%s'; give --event one of %s, or an index from 0",
        problem, wanted, out_string(&events));
    out_deinit(&events);
    return error;
}

static bool input_has(const struct input *input, size_t event)
{
    vec_foreach (own, &input->events) {
        if (*own == event)
            return true;
    }
    return false;
}

static bool selection_covers(const struct selection *selection, const struct input *input)
{
    vec_foreach (event, &input->events) {
        if (selection->events[*event])
            return true;
    }
    return false;
}

bool selection_leaves_out(const struct selection *selection, const struct input *input)
{
    return !selection_covers(selection, input) &&
           !(selection->baseline && selection_covers(selection->baseline, input));
}

/* Whether some input has both `event` and one that is `chosen`, and would count its time twice. */
static bool overlaps_chosen(const struct profile *profile, const bool *chosen, size_t event)
{
    vec_foreach (input, &profile->inputs) {
        if (!input_has(input, event))
            continue;
        vec_foreach (other, &input->events) {
            if (chosen[*other] && !are_core_kinds(profile, *other, event))
                return true;
        }
    }
    return false;
}

static bool can_add(const struct selection *selection, const struct event *event)
{
    const struct event *first = selection_event(selection);
    return !selection->event_count ||
           (event->key.unit == first->key.unit && event->decimals == first->decimals);
}

/* In each input that has no selected event yet, selects the first that counts as `wanted`. */
static void select_equivalents(struct selection *selection, const char *wanted)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        if (can_select(selection, i) && !selection->events[i] &&
            event_name_counts_as(name_of(profile, i), wanted) &&
            !overlaps_chosen(profile, selection->events, i) &&
            can_add(selection, &profile->events.items[i]))
            select_event(selection, i);
    }
}

/*
 * Selects the events that match `wanted`, except in inputs that have a selected event already.
 * Fails if that is ambiguous.
 */
static struct error *select_matching(struct selection *selection, const char *wanted,
                                     bool (*fits)(const char *name, const char *wanted))
{
    const struct profile *profile = selection->profile;
    size_t count = profile->events.count;
    bool *already_chosen =
        memcpy(NEW_ARRAY(bool, count), selection->events, count * sizeof *already_chosen);
    struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        if (!can_select(selection, i) || already_chosen[i] || !fits(name_of(profile, i), wanted) ||
            overlaps_chosen(profile, already_chosen, i))
            continue;
        if (overlaps_chosen(profile, selection->events, i))
            error = event_error(selection, "more than one event is called", wanted);
        else if (can_add(selection, &profile->events.items[i]))
            select_event(selection, i);
    }
    free(already_chosen);
    return error;
}

/* Fails if `wanted` is a derived event, and a recording on the selection's side cannot give it. */
static struct error *check_can_derive(const struct selection *selection, const char *wanted)
{
    const struct profile *profile = selection->profile;
    enum derived_event event = derived_event_named(wanted);
    for (size_t i = 0; event != DERIVED_EVENT_COUNT && i < profile->inputs.count; i++) {
        const struct input *input = &profile->inputs.items[i];
        if (input->waits.lacks[event] &&
            (i >= profile->first_baseline_input) == selection->in_baseline)
            return error_create(ERROR_INPUT, input->name, "there is no event '%s': %s", wanted,
                                input->waits.lacks[event]);
    }
    return NULL;
}

static struct error *select_wanted(struct selection *selection, const char *wanted)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; !selection->event_count && i < profile->events.count; i++) {
        if (can_select(selection, i) &&
            (text_equal(name_of(profile, i), wanted) ||
             (text_is_digits(wanted) && strtoull(wanted, NULL, 10) == i)))
            select_event(selection, i);
    }
    struct error *error = select_matching(selection, wanted, event_name_matches);
    if (error)
        return error;
    select_equivalents(selection, wanted);
    return selection->event_count ? NULL : event_error(selection, "there is no event", wanted);
}

static void select_default(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    u32 event = profile->preferred_event;
    bool is_compared = profile->baseline_event != NO_ID;
    if (event == NO_ID || (!has_samples(&profile->events.items[event]) && !is_compared)) {
        for (event = 0; !has_samples(&profile->events.items[event]);)
            event++;
    }
    select_with_core_kinds(selection, event);
    char *counted = event_name_with_scope_only(name_of(profile, event));
    select_equivalents(selection, counted);
    free(counted);
}

/* Fails unless the selection's side has samples of some event, and says why it has none. */
static struct error *check_has_samples(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        if (can_select(selection, i) && has_samples(&profile->events.items[i]))
            return NULL;
    }
    size_t first = selection->in_baseline ? profile->first_baseline_input : 0;
    char *why = explain_empty_input(profile, &profile->inputs.items[first]);
    struct error *error = error_create(ERROR_INPUT, inputs_name(selection), "no samples: %s", why);
    free(why);
    return error;
}

static struct error *check_is_kept(struct selection *selection)
{
    const struct selection *baseline = selection->baseline;
    selection->is_filtered_out =
        weight_is_zero(selection->total) && (!baseline || weight_is_zero(baseline->total));
    if (!selection->is_filtered_out)
        return NULL;
    return error_create(ERROR_INPUT, inputs_name(selection), "no samples%s match the filters",
                        baseline ? " in the input or the baseline" : "");
}

static struct error *check_has_weight(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    text_id problem = selection_event(selection)->weight_problem;
    if (problem != EMPTY_TEXT)
        return error_create(ERROR_USAGE, inputs_name(selection), "%s",
                            profile_text(profile, problem));
    bool recorded = false;
    for (size_t i = 0; i < profile->events.count; i++)
        recorded |= selection->events[i] && has_samples(&profile->events.items[i]);
    if (!recorded)
        return event_error(selection, "there are no samples of", selection->name);
    if (weight_is_zero(selection->total))
        return NULL; /* check_is_kept() reports this */
    if (!selection_value(selection, selection->total))
        return error_create(ERROR_INPUT, inputs_name(selection),
                            "the %s of %s add up to 0; use --weight %s",
                            selection->by_samples ? "samples" : "periods", selection->name,
                            selection->by_samples ? "period" : "samples");
    if (selection->total.period > INT64_MAX && !selection->by_samples)
        return error_create(ERROR_INPUT, inputs_name(selection),
                            "the periods of %s add up to more than 2^63, so some are corrupt; use "
                            "--weight samples",
                            selection->name);
    return NULL;
}

static struct selection empty_selection(const struct profile *profile)
{
    return (struct selection){.profile = profile, .events = NEW_ARRAY(bool, profile->events.count)};
}

static bool all_names_fit(const struct selection *selection, const char *wanted,
                          bool (*fits)(const char *name, const char *wanted))
{
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        if (selection->events[i] && !fits(name_of(selection->profile, i), wanted))
            return false;
    }
    return true;
}

/* What its events' names have in common. */
static char *common_name(const struct selection *selection)
{
    const char *first = name_of(selection->profile, selection->first_event);
    if (selection->event_count == 1)
        return mem_strdup(first);
    char *name = event_name_of_sum(first);
    if (all_names_fit(selection, name, event_name_is_in_sum))
        return name;
    free(name);
    name = event_name_with_scope_only(first);
    if (all_names_fit(selection, name, event_name_counts_as))
        return name;
    free(name);
    return event_name_base(first);
}

const char *selection_name_in_other_scope(const struct selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        const char *own = name_of(selection->profile, i);
        if (selection->events[i] && event_names_differ_in_scope(own, name))
            return own;
    }
    return NULL;
}

static bool recorded_nothing(const struct input *input)
{
    return input->format->is_recording && !input->samples && !input->trace.is_present;
}

bool selection_has_run(const struct selection *selection, const struct input *input)
{
    return selection_covers(selection, input) && !recorded_nothing(input);
}

/* Fills in the fields that follow from the selected events. */
static void complete_selection(struct selection *selection, bool by_samples)
{
    selection->name = common_name(selection);
    selection->by_samples = by_samples && selection_event(selection)->counts_samples;
    vec_foreach (input, &selection->profile->inputs)
        selection->run_count += selection_has_run(selection, input);
}

/* Whether selection_compare() gives it a baseline. */
static bool has_baseline(const struct selection *selection, const char *wanted)
{
    const struct profile *profile = selection->profile;
    return profile->first_baseline_input != NO_ID ||
           (profile->baseline_event != NO_ID &&
            selection->first_event == profile->preferred_event && !wanted);
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const char *wanted, bool by_samples)
{
    *selection = empty_selection(profile);
    struct error *error = wanted ? check_can_derive(selection, wanted) : NULL;
    if (!error)
        error = check_has_samples(selection);
    if (!error && wanted)
        error = select_wanted(selection, wanted);
    else if (!error)
        select_default(selection);
    if (error)
        return error;
    complete_selection(selection, by_samples);
    error = check_has_weight(selection);
    return error || has_baseline(selection, wanted) ? error : check_is_kept(selection);
}

bool selection_init_event(struct selection *selection, const struct profile *profile, u32 event,
                          bool by_samples)
{
    *selection = empty_selection(profile);
    if (!can_select(selection, event) || weight_is_zero(profile->events.items[event].kept))
        return false;
    select_event(selection, event);
    complete_selection(selection, by_samples);
    struct error *error = check_has_weight(selection);
    bool has_weight = !error;
    error_destroy(error);
    return has_weight;
}

static void destroy_selection(struct selection *selection)
{
    if (selection)
        selection_deinit(selection);
    free(selection);
}

void selection_deinit(struct selection *selection)
{
    free(selection->events);
    free(selection->name);
    free(selection->rate_note);
    destroy_selection(selection->baseline);
    destroy_selection(selection->divisor);
}

static struct error *no_counterpart_error(const struct selection *baseline,
                                          const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        const char *name = name_of(profile, i);
        const char *own =
            can_select(baseline, i) ? selection_name_in_other_scope(selection, name) : NULL;
        if (!own)
            continue;
        char *base = event_name_base(name);
        struct error *error = error_create(
            ERROR_INPUT, inputs_name(baseline),
            "cannot compare its event %s with %s, because " SCOPE_EXPLANATION "; record both "
            "sides with the same modifiers, or compare them anyway with --event %s",
            name, own, base);
        free(base);
        return error;
    }
    return event_error(baseline, "there is no event", selection->name);
}

/*
 * Selects the baseline's events. Each of its inputs gives the closest that it has: one with the key
 * of a selected event, or one that counts the same, or else one that `wanted` matches. If nothing
 * was asked for, all kinds of core are included.
 */
static struct error *select_counterparts(struct selection *baseline,
                                         const struct selection *selection, const char *wanted)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        struct event_key key = profile->events.items[i].key;
        key.in_baseline = true;
        u32 counterpart = selection->events[i] ? table_find(&profile->events, &key) : NO_ID;
        if (counterpart != NO_ID)
            select_event(baseline, counterpart);
    }
    struct error *error = NULL;
    const char *first = name_of(profile, selection->first_event);
    if (wanted) {
        select_equivalents(baseline, first);
        error = select_matching(baseline, wanted, event_name_matches);
        select_equivalents(baseline, wanted);
    } else {
        char *sum = event_name_of_sum(selection->name),
             *counted = event_name_with_scope_only(first);
        error = select_matching(baseline, sum, event_name_is_in_sum);
        select_equivalents(baseline, counted);
        free(sum);
        free(counted);
    }
    return error || baseline->event_count ? error : no_counterpart_error(baseline, selection);
}

/* --normalize compares shares, and a side without weight has none. */
static bool both_have_weight(const struct selection *selection)
{
    return selection_value(selection, selection->total) &&
           selection_value(selection, selection->baseline->total);
}

struct error *selection_compare(struct selection *selection, const char *wanted, bool normalizes)
{
    const struct profile *profile = selection->profile;
    bool has_inputs = profile->first_baseline_input != NO_ID,
         has_two_counts = profile->baseline_event != NO_ID;
    if (has_inputs && has_two_counts)
        return error_create(ERROR_INPUT, profile_inputs_name(profile),
                            "folded stacks with two counts are already a comparison; leave out "
                            "--base, or use --counts 1 if the first number is part of the name");
    if (!has_baseline(selection, wanted))
        return NULL;

    struct selection *baseline = selection->baseline = NEW(struct selection);
    *baseline = empty_selection(profile);
    baseline->in_baseline = has_inputs;
    if (has_two_counts) {
        select_event(baseline, profile->baseline_event);
        complete_selection(baseline, false);
        selection->normalizes = normalizes && both_have_weight(selection);
        baseline->run_count = selection->run_count; /* the two counts come from the same files */
        return check_is_kept(selection);
    }

    struct error *error = check_can_derive(baseline, selection->name);
    if (!error)
        error = check_has_samples(baseline);
    if (!error)
        error = select_counterparts(baseline, selection, wanted);
    if (error)
        return error;
    complete_selection(baseline, selection->by_samples);
    selection->normalizes = normalizes && both_have_weight(selection);
    if (baseline->by_samples != selection->by_samples ||
        !text_equal(selection_unit(baseline), selection_unit(selection)) ||
        selection_decimals(baseline) != selection_decimals(selection))
        return error_create(
            ERROR_INPUT, inputs_name(baseline),
            "its event %s has a different unit than in %s; record or convert both in the same way",
            baseline->name, inputs_name(selection));
    error = check_has_weight(baseline);
    return error ? error : check_is_kept(selection);
}

struct error *selection_divide(struct selection *selection, const char *wanted)
{
    selection->divisor = NEW(struct selection);
    return selection_init(selection->divisor, selection->profile, wanted, selection->by_samples);
}
