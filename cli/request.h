/* What the user asked for. Strings are borrowed from the command line. */
#pragma once

#include "exporters/chains/chains.h"
#include "exporters/flamegraph/flamegraph.h"
#include "exporters/heatmap/heatmap.h"
#include "exporters/stats/stats.h"
#include "exporters/trace.h"
#include "profile/load/load.h"
#include "profile/transform.h"

/* Where several apply, the first of USAGE, FAILED, CONDITION and DAMAGED wins. */
enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DAMAGED = 3,
    STATUS_CONDITION = 4,
};

enum measure { MEASURE_UNNAMED, MEASURE_TRUNCATED, MEASURE_LOST, MEASURE_GROWTH };

/* --fail-if 'unnamed>5%' */
struct condition {
    const char *text;
    enum measure measure;
    bool or_equal;
    double percent;
};

struct request {
    const struct command *command;
    bool wants_help, wants_version;
    VEC(const char *) inputs;
    const char *output;
    bool as_perf_to_profile;

    VEC(const char *) bases;
    bool normalizes;
    enum cost_kind change;
    bool has_change;

    VEC(const char *) events;
    const char *per;
    bool by_samples;
    struct load_options load;
    struct transforms transforms;
    bool no_inline;
    unsigned threads;
    bool quiet, verbose;
    VEC(struct condition) conditions;

    struct label_style labels;
    struct flamegraph_options flamegraph;
    bool keeps_palette;
    bool cpu_labels;
    struct stats_keys keys;
    enum part_kind across;
    enum chains_part part;
    enum trace_view view;
    u64 cell_size;
    const char *categories, *category_order;
    struct grid_layout layout;
    bool has_format, has_top;
};

void request_deinit(struct request *request);
