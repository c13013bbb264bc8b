/* The state of the statistics exporter: the numbers, and the grid that they are formatted into. */
#pragma once

#include "exporters/common/label_columns.h"
#include "exporters/stats/options.h"
#include "profile/analysis/stats/durations.h"
#include "profile/analysis/stats/imbalance.h"

#define NOISE_MARK "~"

struct shown_event {
    const struct selection *selection;
    const struct cost *costs;
    const char *name;   /* unique among the events */
    const char *letter; /* stands for the event in a table's headings */
};

struct stats_table {
    struct out *out;
    const struct selection *selection;
    const struct stats_options *options;
    const struct grid_layout *layout;
    struct stats stats;
    VEC(struct shown_event) events; /* the main event first, and any divisor last */
    const struct shown_event *divisor;
    bool has_totals; /* some row's total differs from its self cost */
    struct partition partition;
    struct imbalance *imbalances;     /* or NULL */
    struct call_durations *durations; /* or NULL */
    struct grid grid;
    struct arena arena;
};
