/*
 * One HTML file that explores and compares inputs, which it calls jobs. Each job is a profile of
 * its own, and is packed as it is added, so that only one need be in memory. The script in page/
 * does the rest: it matches functions and events by name, and sums what the reader selects.
 */
#pragma once

#include "base/pool.h"
#include "exporters/chains/chains.h"
#include "profile/heat.h"

#define REPORT_CONTEXT_DETAILS (DETAIL_PID | DETAIL_TID | DETAIL_CPU | DETAIL_ALL_EVENTS)

/* What a job's profile should be loaded with. It needs its categories too. */
#define REPORT_DETAILS                                                                    \
    (REPORT_CONTEXT_DETAILS | DETAIL_LINES | DETAIL_TIMELINE | DETAIL_SAMPLED_ADDRESSES | \
     DETAIL_CODE | DETAIL_BRANCHES | DETAIL_CHAINS | DETAIL_WHERE_KNOWN)

/* And a second profile of a trace, whose instructions would be too many to keep in each stack. */
#define REPORT_TRACED_CODE_DETAILS \
    (REPORT_CONTEXT_DETAILS | DETAIL_LINES | HEAT_DETAILS | DETAIL_BRANCHES | DETAIL_BRANCH_EVENT)

#define USUAL_REPORT_LIMIT 1500000

/* Set the first four, and zero the rest. */
struct report {
    const char *title; /* or NULL */
    size_t limit;      /* for each job: of the frames in its tree, and of its samples in time */
    size_t reference;  /* the job that the others are compared with */
    struct pool *pool;

    struct out jobs;
    struct interner sources; /* which jobs mostly share */
};

void report_deinit(struct report *report);

/* The page opens on the selection, and its divisor. `traced_code` is NULL but for a trace. */
void report_add_job(struct report *report, const struct selection *selection,
                    const struct profile *traced_code);

void export_report(struct out *out, const struct report *report);
