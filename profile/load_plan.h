/*
 * What a command needs from its inputs. The loaders store nothing else, which is where much of the
 * speed comes from. A zeroed plan asks for stacks of functions, by thread name. Each exporter and
 * transform adds what it needs by setting fields.
 *
 * A plan owns no memory and can be copied. Nothing here fails.
 */
#pragma once

#include "profile/label.h"

/* How many keys --by may name. A plan has room for those and the few that commands add. */
#define GROUPED_KEY_LIMIT 16
#define PLANNED_LABEL_LIMIT (2 * GROUPED_KEY_LIMIT + 16)

/* `field.NAME` always means a tracepoint's field, even if another label is called NAME. */
#define FIELD_PREFIX "field."

struct load_plan {
    /* The label `comm` is always stored. */
    struct {
        const char *keys[PLANNED_LABEL_LIMIT]; /* borrowed */
        size_t count;
        bool all;    /* also every other label, except those that are stored only on request */
        bool fields; /* also every field of a tracepoint, under its key with FIELD_PREFIX */
    } labels;

    /*
     * Sampled events are always loaded. Of the events that an Intel PT trace can give, only the
     * default one and those that --event names get stacks, unless these flags add more.
     */
    struct {
        bool all;
        bool calls;                 /* also load the event that counts a trace's calls */
        bool derived;               /* off-cpu, wall and elapsed, even if they are not named */
        bool prefers_branch_stacks; /* default to the first event that has branch stacks */
        bool prefers_wall; /* default to `wall`, if it is loaded and no field is the weight */
    } events;

    struct {
        bool lines;
        bool sampled_addresses;
        bool traced_addresses; /* this makes a row for each instruction in each stack */
        bool instructions;     /* the length and disassembly of the code at each address */
        bool wakers;           /* continue the stack of a wait with the stack that ended it */
        bool leaves_only;      /* callers do not matter, so a trace need not keep them */
        bool no_callers_from_branches; /* do not rebuild a stack from a sample's branch stack */
    } frames;

    struct {
        bool order;  /* keep each sample, so that they can be put in order of time */
        bool clock;  /* also keep when each step of a trace ran */
        bool wakers; /* also keep the waker of each wait, apart from its stack */

        /*
         * With `order`, these add an entry for each call. Its time is the call's start, its period
         * is the call's whole length in nanoseconds, and it has no samples.
         *
         * A paired call runs from an entry event to its exit. It has the entry's event and stack,
         * the labels of both, and the exit's position. A traced call has the event that counts
         * calls, and its stack ends in the callee. Traced calls take the place of a trace's steps.
         */
        bool paired_calls, traced_calls;
    } timeline;

    /* If a trace has more calls than this, only the longest are kept. 0 keeps none. */
    size_t traced_call_limit;

    struct {
        bool edges;        /* sum the branches of branch stacks by source and target */
        bool traced_edges; /* sum the branches of a trace in the same way */
        bool ranges;       /* sum them by the range of code that ran after each, too */
        bool chains;       /* sum the branch chains */
        bool log;          /* keep each sample's branches, so that they can be filtered later */
    } branches;

    /* Load an input that has no times or addresses, instead of refusing it. */
    bool allows_missing_detail;
};

/* The plan borrows the key. At most PLANNED_LABEL_LIMIT different keys may be added. */
void load_plan_add_label(struct load_plan *plan, const char *key);
bool load_plan_keeps_label(const struct load_plan *plan, const struct raw_label *label);

static inline void load_plan_add_addresses(struct load_plan *plan)
{
    plan->frames.sampled_addresses = plan->frames.traced_addresses = true;
}

static inline bool load_plan_has_addresses(const struct load_plan *plan)
{
    return plan->frames.sampled_addresses || plan->frames.traced_addresses;
}

/* Makes `plan` the union of the two. */
void load_plan_add(struct load_plan *plan, const struct load_plan *more);

/* Whether `plan` asks for everything that `other` does. */
bool load_plan_covers(const struct load_plan *plan, const struct load_plan *other);

static inline bool load_plan_equal(const struct load_plan *a, const struct load_plan *b)
{
    return load_plan_covers(a, b) && load_plan_covers(b, a);
}
