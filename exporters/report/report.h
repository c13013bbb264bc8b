/*
 * Writes one HTML file for exploring and comparing inputs, which it calls jobs. Each job is a
 * separate profile and is packed as it is added, so only one has to be in memory. The script in
 * page/ does the rest: it matches functions and events by name, and sums what the reader selects.
 */
#pragma once

#include "base/pool.h"
#include "exporters/report/limit.h"
#include "profile/code_listing.h"
#include "profile/selection.h"

/* Adds what a job's profile needs to a load plan. The profile must also be given its categories. */
void report_plan(struct load_plan *plan);

/*
 * The same for a trace's second profile, which holds its instructions. They are usually too many to
 * keep in every stack of the first.
 */
void report_plan_traced_code(struct load_plan *plan);

/* Create it with a designated initializer. `jobs` and `sources` are private, and start empty. */
struct report {
    const char *title; /* or NULL */
    size_t limit;      /* for each job; see limit.h */
    size_t reference;  /* the job that the others are compared with */
    bool hides_frames;
    bool has_window; /* --time was given */
    struct pool *pool;

    struct out jobs;
    struct interner sources; /* source texts, which jobs usually share */
};

void report_deinit(struct report *report);

/*
 * The page initially shows this selection and its divisor. `traced_code` is a trace's second
 * profile, or NULL for any other input. The listing is of that profile if there is one, and may be
 * NULL.
 */
void report_add_job(struct report *report, const struct selection *selection,
                    const struct profile *traced_code, const struct code_listing *listing);

void export_report(struct out *out, const struct report *report);
