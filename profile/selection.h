/*
 * Which of a profile's events an output shows, and by which weight. That is one event, except on a
 * hybrid CPU, where perf records `cycles` once for each kind of core and the kinds are summed. The
 * event is looked up in each input, so one selection can cover `cycles:P` in one input and
 * `cycles:ppp` in another.
 *
 * A selection borrows its profile. It can own two more selections: the same event in the baseline,
 * and an event to divide by. Calls that choose events return an error that tells the user what to
 * change.
 */
#pragma once

#include "base/error.h"
#include "base/io/out.h"
#include "profile/contexts.h"

struct selection {
    const struct profile *profile;
    bool *events;       /* for each of the profile's events, whether it is selected */
    size_t event_count; /* how many are selected */
    u32 first_event;
    char *name;
    bool by_samples;
    struct weight total;
    size_t run_count;     /* how many inputs have its events, not counting empty recordings */
    bool is_filtered_out; /* it failed because the filters removed every sample */

    bool in_baseline;
    struct selection *baseline, *divisor; /* or NULL */
    bool normalizes;                      /* the baseline is scaled to the same total */

    /* These are set by selection_reconcile_rates(), in profile/analysis/compare/rates.h. */
    u64 frequency; /* the sampling frequency, if the baseline is scaled to match it; or 0 */
    bool has_incomparable_totals; /* the rates differ, so only shares can be compared */
    char *rate_note;              /* tells the user how the weights were changed; or NULL */
};

/*
 * `wanted` is a name, with or without modifiers, or a position counted from 0. NULL selects the
 * profile's `preferred_event`, or else the first event with samples. Fails if nothing would be
 * shown, and says why; if there is a baseline, selection_compare() checks the filters instead. The
 * selection needs deinit even after an error.
 */
struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const char *wanted, bool by_samples);

/*
 * Selects one event by its id, and compares no names. Returns whether it has any weight to show.
 * The selection needs deinit either way.
 */
bool selection_init_event(struct selection *selection, const struct profile *profile, u32 event,
                          bool by_samples);
void selection_deinit(struct selection *selection);

/*
 * Gives a selection its baseline, if the profile has one. `wanted` is as it was for init. Fails if
 * the baseline has no such event, or if the filters leave both sides empty.
 */
struct error *selection_compare(struct selection *selection, const char *wanted, bool normalizes);

/* Selects the event to divide by. Fails as selection_init() does. */
struct error *selection_divide(struct selection *selection, const char *wanted);

static inline const struct event *selection_event(const struct selection *selection)
{
    return &selection->profile->events.items[selection->first_event];
}

/* Whether its number of samples is worth showing to people beside its value. */
static inline bool selection_shows_samples(const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    return event->counts_samples && !event->is_exact && !selection->by_samples;
}

/* Whether two selections of one profile have the same events. */
static inline bool selection_equal(const struct selection *a, const struct selection *b)
{
    return memcmp(a->events, b->events, a->profile->events.count * sizeof *a->events) == 0;
}

static inline bool selection_has(const struct selection *selection, const struct row_key *row)
{
    return selection->events[row->event];
}

static inline u64 selection_value(const struct selection *selection, struct weight weight)
{
    return selection->by_samples ? weight.samples : weight.period;
}

/* The name of a selected event that differs from `name` in scope, as with :u; or NULL. */
const char *selection_name_in_other_scope(const struct selection *selection, const char *name);

/* Whether an input counts towards `run_count`. */
bool selection_has_run(const struct selection *selection, const struct input *input);

/* Whether an input has neither a selected event nor one of the baseline's selected events. */
bool selection_leaves_out(const struct selection *selection, const struct input *input);

/* Whether the baseline is scaled because the two sides have different numbers of runs. */
bool selection_scales_by_runs(const struct selection *selection);

/* The factor by which the baseline's values are multiplied. */
double selection_scale(const struct selection *selection);

/* The value of one of the baseline's weights, multiplied by selection_scale() and rounded down. */
u64 selection_baseline_value(const struct selection *selection, struct weight weight);

/* Converts a fixed-point value to the event's unit. */
double selection_in_units(const struct selection *selection, double value);

/* Divides one weight by another, each in its own event's unit. Returns NAN if the divisor is 0. */
double selection_ratio(const struct selection *selection, struct weight weight,
                       const struct selection *divisor, struct weight divisor_weight);

const char *selection_unit(const struct selection *selection);
u32 selection_decimals(const struct selection *selection);

/* A value for programs: "1250000", "2.5". */
void selection_write_value(const struct selection *selection, struct out *out, u64 value);

/* A value for people: "1.25 ms", "4.00 KiB", "1,250,000". */
void selection_write_readable(const struct selection *selection, struct out *out, u64 value);

/* "cpu-clock: 1.25 s in 5,000 samples" or "alloc_space: 4.00 KiB", escaped. */
void selection_write_summary(const struct selection *selection, struct out *out);

/* Lists the events with samples that are not selected. Writes nothing if there are none. */
void selection_write_others(const struct selection *selection, struct out *out);
