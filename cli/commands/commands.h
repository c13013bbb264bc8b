/* The commands. Each says what it needs of a profile, and writes one output from it. */
#pragma once

#include "cli/args/request.h"

enum command_id {
    COMMAND_FOLDED,
    COMMAND_FLAMEGRAPH,
    COMMAND_PPROF,
    COMMAND_STATS,
    COMMAND_INFO,
    COMMAND_BRANCHES,
    COMMAND_CHAINS,
    COMMAND_TRACE,
    COMMAND_HEATMAP,
    COMMAND_REPORT,
    COMMAND_BATCH,
    COMMAND_COUNT
};

/* All that a command is given to write its output from. It is borrowed. */
struct export_args {
    struct out *out;
    const struct request *request;
    const struct profile *profile;
    const struct selection *selection; /* NULL only for a command that describes */
    size_t selection_count;            /* one for each --event, in a row from `selection` */
};

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    const char *terminal_file; /* written instead of a terminal, if the output is not for one */
    const char *extension;     /* in a batch; NULL if it follows --format */
    bool shows_all_events, takes_several_events;
    bool describes; /* it has something to say even of a recording without samples */
    bool streams;   /* it writes a trace as that is decoded, and has no `write` */

    unsigned keys; /* a bit for each that --by may be alone; 0 if it takes any */
    const char *key_names;
    enum stats_key default_key;
    const char *chart_file; /* its terminal_file for --format svg; NULL if it draws nothing */
    enum format default_format;
    unsigned refused_grains; /* a bit for each --granularity that it has no way to show */

    unsigned (*details)(const struct request *request);
    /* Refuses a selection that it can make nothing of, before any warning about it. May be NULL. */
    struct error *(*check)(const struct request *request, const struct selection *selection);
    struct error *(*write)(const struct export_args *args);
};

extern const struct command commands[COMMAND_COUNT];

static inline unsigned command_bit(const struct command *command)
{
    return 1U << (command - commands);
}
