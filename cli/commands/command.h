/*
 * What a command is: one row in the table of commands.c. The row holds everything that sets the
 * command apart, so no other code asks which command is running. Rows are static, and a command's
 * functions fail by returning an error.
 */
#pragma once

#include "cli/commands/conditions.h"
#include "cli/commands/output.h"
#include "cli/options.h"
#include "cli/terminal/progress.h"

/* The arguments from which a command writes its output. All are borrowed. */
struct export_args {
    struct out *out;
    const struct options *options;
    struct pool *pool;
    const struct profile *profile;
    const struct selection *selection;  /* can be NULL only if the command `describes` */
    size_t selection_count;             /* `selection` is an array, with one for each --event */
    const struct cause_reports *causes; /* why names or callers are missing, for --fail-if */
};

/* The arguments for making one output from inputs that are not yet loaded. All are borrowed. */
struct conversion {
    const struct options *options;
    const struct session *session;
    struct progress *progress; /* or NULL */
    const text_list *inputs;
    struct output *output;

    /*
     * In a batch, this is called with each profile that a command loads for itself, and
     * `is_complete` is false if loading or using it failed. Outside a batch it is NULL.
     */
    void (*inspect)(void *context, const struct profile *profile, bool is_complete);
    void *context;
};

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    const char *terminal_file; /* the file to write if standard output is a terminal; or NULL */
    const char *extension;     /* of its files in a batch; NULL if --format decides it */
    bool is_binary;            /* its output must never go to a terminal */
    bool is_batch;             /* it runs other commands, and has none of the functions below */

    bool shows_all_events, takes_several_events;
    bool describes;          /* it describes its inputs, so it works even without samples */
    bool streams;            /* it prints a trace during decoding */
    bool writes_full_stacks; /* it writes each stack in full, so deep stacks are expensive */
    bool draws_stacks;       /* it is of little use for samples without callers */

    unsigned keys;         /* a bit for each key that --by may name; 0 if it takes any */
    const char *key_names; /* those keys in words, for an error message */
    enum stats_key default_key;
    const char *chart_file; /* replaces terminal_file for --format svg; NULL if it has no SVG */
    enum format default_format;
    unsigned refused_granularities; /* a bit for each --granularity that it has no way to show */

    /* Refuses options that it cannot take together. May be NULL. */
    struct error *(*check_options)(const struct options *options);

    /* The last step of parsing: adds what the command needs to the options' `spec`. */
    void (*plan)(struct options *options);

    /*
     * Rejects a selection that the command cannot show. It runs before the warnings about that
     * selection. May be NULL.
     */
    struct error *(*check)(const struct options *options, const struct selection *selection);

    /*
     * A command has one of these two. `load_and_write` is for one that does its own loading, and
     * sets `status` unless it fails.
     */
    struct error *(*write)(const struct export_args *args);
    struct error *(*load_and_write)(const struct conversion *conversion, enum exit_status *status);
};
