/* What grew from the baseline, as the regression gate sees it: the whole, and each function. */
#pragma once

#include "profile/selection.h"

/* Why a growth is not held against the program. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_SAMPLING, /* it is within the noise of sampling */
    EXCUSE_RUNS,     /* it is beyond that, but within the variation between runs */
    EXCUSE_MOVED,    /* the baseline had the same cost in other stacks */
};

/* Percentages are of the baseline's whole weight, and are infinite if that is 0. */
struct growth {
    text_id function;
    double percent; /* of its total; unless that is its excuse, without the cost that moved */
    enum excuse excuse;
    double own_percent; /* the part of that which the growth of its callees does not explain */
    bool is_ancestor;   /* that part is small, so it mostly leads to the functions that grew */
    double share;       /* its total now, as a fraction of the whole */
};

struct growth_report {
    struct growth whole;          /* only `percent` and `excuse` are set */
    VEC(struct growth) functions; /* those beyond sampling noise, by falling `own_percent` */
    bool is_uniform;              /* the whole grew, and all its parts by about the same factor */
};

/* The selection must have a baseline. */
void growth_report_init(struct growth_report *report, const struct selection *selection);
void growth_report_deinit(struct growth_report *report);
