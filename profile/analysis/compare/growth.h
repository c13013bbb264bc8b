/*
 * What grew from the baseline, as the regression gate sees it: the whole, and each function. The
 * report owns its list, and building it never fails.
 */
#pragma once

#include "profile/selection.h"

/* Why a growth does not count as a regression. */
enum exemption {
    EXEMPT_NONE,
    EXEMPT_SAMPLING, /* it is within the noise of sampling */
    EXEMPT_RUNS,     /* it exceeds that noise, but not the variation between runs */
    EXEMPT_MOVED,    /* the baseline had the same cost in other stacks */
};

/* Except for `rate`, percentages are of the baseline's whole weight, and are infinite if that is 0.
 */
struct growth {
    text_id function;

    /* The growth of its total, less any moved cost unless the exemption is EXEMPT_MOVED. */
    double percent;
    double rate; /* the same growth as a percentage of its own total before; infinite if new */
    enum exemption exemption;
    double own_percent; /* the growth that its callees do not explain */
    bool is_ancestor; /* `own_percent` is small, so it mostly just calls the functions that grew */
    double share;     /* its total now, as a fraction of the whole */
};

struct growth_report {
    struct growth whole;          /* only `percent` and `exemption` are set */
    VEC(struct growth) functions; /* those beyond sampling noise, by falling `own_percent` */
    bool is_uniform;              /* the whole grew, and every function by about the same factor */
};

/* The selection must have a baseline. */
void growth_report_init(struct growth_report *report, const struct selection *selection);
void growth_report_deinit(struct growth_report *report);
