/*
 * How much of a profile has frames without names or stacks without roots, and why. A report owns
 * its shares, and a zeroed one is empty. The texts are static.
 */
#pragma once

#include "profile/selection.h"

/* The weight of the stacks that suffer from one cause in one object. */
struct gap_share {
    struct gap_key {
        u32 object; /* or NO_ID */
        u32 gap;
    } key;
    u64 value;
    bool leaves_unnamed, cuts;
    u32 last_row;
};

struct gap_report {
    u64 total; /* these are in the selection's unit */
    u64 affected, unnamed, truncated;
    u64 unnamed_self;               /* the part of `unnamed` whose leaf has no name */
    TABLE(struct gap_share) shares; /* heaviest first */
};

void gap_report_init(struct gap_report *report, const struct selection *selection);

/* Of the entries of branch stacks instead, by the first of their ends that has no name. */
void gap_report_init_for_branches(struct gap_report *report, const struct selection *selection);

void gap_report_deinit(struct gap_report *report);

struct gap_text {
    const char *code; /* for programs */
    const char *cause, *remedy;
};

const struct gap_text *gap_text(enum gap gap);
