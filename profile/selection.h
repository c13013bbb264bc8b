/*
 * Which of a profile's events an output shows, and by which weight. That is one event, except on a
 * hybrid CPU, where perf records `cycles` once for each kind of core and the kinds are summed.
 */
#pragma once

#include "base/error.h"
#include "base/out.h"
#include "profile/profile.h"

struct selection {
    const struct profile *profile;
    bool *events; /* by id */
    size_t event_count;
    u32 first_event;
    u32 baseline; /* the event to compare with, or NO_ID */
    char *name;
    bool by_samples;
    struct weight total;
};

/*
 * `wanted` is a name, with or without modifiers, or a position; NULL takes the first event with
 * samples. Fails if nothing would be shown, and says why. Needs deinit either way.
 */
struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const char *wanted, bool by_samples);
void selection_deinit(struct selection *selection);

static inline bool selection_has(const struct selection *selection, const struct row_key *row)
{
    return selection->events[row->event];
}

static inline u64 selection_value(const struct selection *selection, struct weight weight)
{
    return selection->by_samples ? weight.samples : weight.period;
}

const char *selection_unit(const struct selection *selection);
u32 selection_decimals(const struct selection *selection);

/* A value for programs: "1250000", "2.5". */
void selection_write_value(const struct selection *selection, struct out *out, u64 value);

/* A value for people: "1.25 ms", "1,250,000". */
void selection_write_readable(const struct selection *selection, struct out *out, u64 value);

/* "cpu-clock: 1.25 s, 5,000 samples", escaped. */
void selection_write_summary(const struct selection *selection, struct out *out);

/* Lists the events with samples that are not selected. Writes nothing if there are none. */
void selection_write_others(const struct selection *selection, struct out *out);

/* The error for a profile with no samples at all, or NULL. */
struct error *profile_check_has_samples(const struct profile *profile);
