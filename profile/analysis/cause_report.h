/*
 * How much of a profile has frames without names or stacks without roots, and why. A report owns
 * its shares, and a zeroed one is empty. The texts of causes are static. Nothing here fails.
 */
#pragma once

#include "profile/analysis/event_index.h"
#include "profile/selection.h"

/* The weight of the stacks that are affected by one cause in one object. */
struct cause_share {
    struct cause_key {
        u32 object; /* or NO_ID */
        u32 cause;
    } key;
    u64 value;
    bool leaves_unnamed, cuts;
    u32 last_group; /* of stacks, so that none is counted twice while the report is made */
};

struct cause_report {
    u64 total; /* these are in the selection's unit */
    u64 unnamed, truncated;
    u64 abnormal;                     /* unnamed or truncated, for a cause that is not normal */
    u64 unnamed_self;                 /* the part of `unnamed` whose leaf has no name */
    TABLE(struct cause_share) shares; /* heaviest first */
};

void cause_report_init(struct cause_report *report, const struct selection *selection);

/* Does the same for each of several selections of one profile, and visits only its own rows. */
void cause_reports_init(struct cause_report *reports, const struct selection *selections,
                        size_t count, const struct ids_by_event *rows);

/*
 * Counts the entries of branch stacks instead of stacks. An entry takes the cause of its source, or
 * else that of its target.
 */
void cause_report_init_for_branches(struct cause_report *report, const struct selection *selection);

void cause_report_deinit(struct cause_report *report);

struct cause_text {
    const char *code; /* for programs */
    const char *cause, *remedy;
};

const struct cause_text *cause_text(enum cause cause);

/* Whether any recording may have it, so that it is no reason for a warning. */
bool cause_is_normal(enum cause cause);
