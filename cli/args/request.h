/* What the user asked for. Strings are borrowed from the command line. */
#pragma once

#include "exporters/chains/chains.h"
#include "exporters/flamegraph/flamegraph.h"
#include "exporters/heatmap/heatmap.h"
#include "exporters/report/report.h"
#include "exporters/stats/stats.h"
#include "exporters/trace.h"
#include "load/load.h"
#include "load/sources.h"
#include "profile/transform/transform.h"

/* Where several apply, the first of USAGE, FAILED, CONDITION and DAMAGED wins. */
enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_CORRUPT = 3,
    STATUS_CONDITION = 4,
};

enum exit_status worse_status(enum exit_status a, enum exit_status b);

static inline enum exit_status status_of_error(const struct error *error)
{
    return error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}

enum measure { MEASURE_UNNAMED, MEASURE_TRUNCATED, MEASURE_LOST, MEASURE_GROWTH };

/* --fail-if 'unnamed>5%' */
struct condition {
    const char *text;
    enum measure measure;
    bool or_equal;
    double percent;
};

struct batch_request {
    unsigned formats; /* a bit for each command */
    const char *directory;
    text_list lists;
    bool updates;

    VEC(struct request) parts; /* for each format, in the order of the commands */
    size_t primary;            /* the one part that warns, and that judges --fail-if */
    struct out settings;       /* the options that can make a difference to an output */
};

struct request {
    const struct command *command;
    bool wants_help, wants_version;
    text_list inputs;
    bool names_no_input; /* so `inputs` has the default */
    const char *output;
    bool as_perf_to_profile;

    text_list bases;
    bool normalizes;
    enum cost_kind change; /* or, without a baseline, the cost that --sort names */
    bool has_change;

    text_list events;
    const char *per;
    bool by_samples;
    struct load_options load;
    struct transforms transforms;
    bool no_inline;
    unsigned threads;
    bool quiet, verbose;
    bool is_silent; /* more than quiet: another part of its batch says what must be said */
    VEC(struct condition) conditions;

    struct name_style name_style;
    struct flamegraph_options flamegraph;
    bool keeps_palette;
    bool cpu_labels;
    struct stats_keys keys;
    enum part_kind across;
    enum chains_part part;
    enum trace_view view;
    u64 cell_size;
    bool embeds_source;
    path_map source_map;
    u64 report_limit;
    const char *categories, *category_order;
    struct grid_layout layout;
    bool has_format, has_top;

    struct batch_request batch;
    const char *prefix; /* for messages that name no file: "INPUT: " in a batch, otherwise "" */
};

void request_deinit(struct request *request);

static inline bool request_shows_lines(const struct request *request)
{
    return request->name_style.lines || stats_keys_have(&request->keys, KEY_LINE) ||
           stats_keys_have(&request->keys, KEY_FILE);
}
