/*
 * Which of a profile's events an output shows, and by which weight. That is one event, except on a
 * hybrid CPU, where perf records `cycles` once for each kind of core and the kinds are summed.
 * A name is looked up in each input, so it may also join one's `cycles:P` and another's
 * `cycles:ppp`.
 *
 * A selection can own two more: the same event in the baseline, and an event to divide it by.
 */
#pragma once

#include "base/error.h"
#include "base/io/out.h"
#include "profile/contexts.h"

struct selection {
    const struct profile *profile;
    bool *events; /* by id */
    size_t event_count;
    u32 first_event;
    char *name;
    bool by_samples;
    struct weight total;
    size_t run_count;     /* the inputs that have its events, but for recordings of nothing */
    bool is_filtered_out; /* why it failed: there were samples, and none was kept */

    bool in_baseline;
    struct selection *baseline, *divisor; /* or NULL */
    bool normalizes;                      /* the baseline is scaled to this one's total */

    /* These are set by selection_reconcile_rates(). */
    u64 frequency;                /* on both sides, if the baseline is scaled by their ratio */
    bool has_incomparable_totals; /* the rates differ, so only shares can be compared */
    char *rate_note;              /* tells the user how the weights were changed; or NULL */
};

/*
 * `wanted` is a name, with or without modifiers, or a position; NULL takes the first event with
 * samples. Fails if nothing would be shown, and says why. Needs deinit either way.
 */
struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const char *wanted, bool by_samples);
void selection_deinit(struct selection *selection);

/*
 * Gives a selection its baseline, if the profile has one. `wanted` is as it was for init. Fails if
 * the baseline has no such event, or if the filters leave neither side anything.
 */
struct error *selection_compare(struct selection *selection, const char *wanted, bool normalizes);

/* Gives it a divisor. */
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

/* Whether an input is one of its runs. */
bool selection_has_run(const struct selection *selection, const struct input *input);

/* Whether an input has none of its events, nor of its baseline's. */
bool selection_leaves_out(const struct selection *selection, const struct input *input);

/* Whether the baseline is scaled to as many runs as this has, since their numbers differ. */
bool selection_evens_runs(const struct selection *selection);

/* By what the baseline's values are multiplied. */
double selection_scale(const struct selection *selection);

/* The value of a weight of the baseline, so multiplied and then rounded down. */
u64 selection_baseline_value(const struct selection *selection, struct weight weight);

/* A value with its decimal point in place. */
double selection_in_units(const struct selection *selection, double value);

/* Of the values of two weights, each in its own unit. NAN if the second is 0. */
double selection_ratio(const struct selection *selection, struct weight weight,
                       const struct selection *divisor, struct weight divisor_weight);

const char *selection_unit(const struct selection *selection);
u32 selection_decimals(const struct selection *selection);

/* A value for programs: "1250000", "2.5". */
void selection_write_value(const struct selection *selection, struct out *out, u64 value);

/* A value for people: "1.25 ms", "1,250,000". */
void selection_write_readable(const struct selection *selection, struct out *out, u64 value);

/* "cpu-clock: 1.25 s, 5,000 samples" or "alloc_space: 4,096 bytes", escaped. */
void selection_write_summary(const struct selection *selection, struct out *out);

/* Lists the events with samples that are not selected. Writes nothing if there are none. */
void selection_write_others(const struct selection *selection, struct out *out);
