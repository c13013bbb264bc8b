/*
 * What the user asked for. cli/args fills these structs in, and nothing changes them afterwards.
 * Most strings are borrowed from the command line, and command_line_deinit() frees all the rest.
 */
#pragma once

#include "cli/exit_status.h"
#include "exporters/chains/chains.h"
#include "exporters/flamegraph/flamegraph.h"
#include "exporters/heatmap/heatmap.h"
#include "exporters/pgo/pgo.h"
#include "exporters/report/report.h"
#include "exporters/stats/stats.h"
#include "exporters/trace.h"
#include "load/session.h"
#include "load/sources.h"

enum measure { MEASURE_UNNAMED, MEASURE_TRUNCATED, MEASURE_LOST, MEASURE_GROWTH };

/* --fail-if 'unnamed>5%' */
struct condition {
    const char *text;
    enum measure measure;
    bool or_equal;
    double percent;
};

static inline bool condition_is_met(const struct condition *condition, double percent)
{
    return percent > condition->percent || (condition->or_equal && percent == condition->percent);
}

/* Which events of a profile are shown, and by which weight. */
struct selection_options {
    text_list events;
    const char *per;
    bool by_samples;
    bool normalizes;
    enum cost_kind change; /* the cost that --change or --sort names */
    bool has_change;
};

/* How the output looks. Each exporter is handed only the fields that it needs. */
struct exporter_options {
    struct name_style name_style;
    struct flamegraph_options flamegraph;
    bool keeps_palette;

    struct stats_keys keys;
    enum part_kind across;
    enum chains_part part;
    u64 cell_size;
    struct grid_layout layout;
    bool has_format, has_top;

    bool cpu_labels;
    text_list labels;
    enum trace_view view;

    enum pgo_format pgo_format;
    const char *binary;

    bool shows_instructions;
    bool embeds_source;
    path_map source_map;
    u64 report_limit;
};

struct log_options {
    bool quiet, verbose;
    bool is_silent;   /* log nothing, since another command of the batch logs it all */
    bool names_input; /* several profiles are made, so each message says which one it is about */
};

struct batch_options {
    unsigned formats; /* a bit for each command that --to names */
    const char *directory;
    text_list lists;
    bool updates;
};

/* The options of one command. */
struct options {
    const struct command *command;
    bool wants_help, wants_version;
    bool as_perf_to_profile;

    text_list inputs, bases;
    bool names_no_input;       /* none was named, so `inputs` has the default */
    bool has_input_after_base; /* which may be an old run, if the shell expanded a pattern */
    struct arena strings;      /* the paths that a pattern of --base matched */
    const char *output;

    unsigned threads;
    const char *categories, *category_order;
    bool no_inline;

    struct profile_spec spec;
    struct selection_options selection;
    struct exporter_options exporter;
    VEC(struct condition) conditions;
    struct log_options log;
    struct batch_options batch;
};

/* The commands that a batch runs for each input. */
struct batch_commands {
    VEC(struct options) list; /* the options of each command, as if it ran alone */
    size_t primary;           /* the one command that warns, and that judges --fail-if */
    struct out settings;      /* the options that can make a difference to an output, as text */
};

struct command_line {
    struct options options;
    struct batch_commands parts; /* empty unless the command is `batch` */
};

void command_line_deinit(struct command_line *line);

static inline bool options_show_lines(const struct options *options)
{
    const struct exporter_options *exporter = &options->exporter;
    return exporter->name_style.lines || stats_keys_have(&exporter->keys, KEY_LINE) ||
           stats_keys_have(&exporter->keys, KEY_FILE);
}
