/*
 * One HTML file that explores and compares inputs, which it calls jobs. Each job is a profile of
 * its own, and is packed as it is added, so that only one need be in memory. The script in page/
 * does the rest: it matches functions and events by name, and sums what the reader selects.
 */
#pragma once

#include "base/pool.h"
#include "profile/selection.h"

/* Adds to a plan what a job's profile needs. It needs its categories too. */
void report_plan(struct load_plan *plan);

/* A trace gets a second profile, since its instructions are mostly too many to keep in each stack.
 */
void report_plan_traced_code(struct load_plan *plan);

#define USUAL_REPORT_LIMIT 1500000

/* The limit is of frames, of samples in time and of entries of branch stacks. These cost more. */
#define COST_OF_A_TIMED_INSTRUCTION 3 /* which a trace has in that many events */
#define COST_OF_AN_INSTRUCTION 16     /* with its disassembly */
#define COST_OF_AN_EDGE 32            /* with its addresses */
#define COST_OF_A_TRACED_STACK 8      /* which ends in a block of instructions */

/* Set the first five, and zero the rest. */
struct report {
    const char *title; /* or NULL */
    size_t limit;      /* for each job */
    size_t reference;  /* the job that the others are compared with */
    bool hides_frames;
    struct pool *pool;

    struct out jobs;
    struct interner sources; /* which jobs mostly share */
};

void report_deinit(struct report *report);

/* The page opens on the selection, and its divisor. `traced_code` is NULL but for a trace. */
void report_add_job(struct report *report, const struct selection *selection,
                    const struct profile *traced_code);

void export_report(struct out *out, const struct report *report);
