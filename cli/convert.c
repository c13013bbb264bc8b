#include "cli/convert.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/combinations.h"
#include "cli/commands.h"
#include "cli/conditions.h"
#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/trace_messages.h"
#include "profile/edges.h"
#include "profile/load/categorize.h"

#include <errno.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_read_from(const char *input, const char *output_path, const struct stat *output)
{
    struct stat status, parent;
    if (!input ||
        (text_equal(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) != 0)
        return false;
    if (!S_ISDIR(status.st_mode) && !text_equal(path_base(input), "data"))
        return is_same_file(&status, output);

    /* A recording that is a directory has `data` and `data.N` in it. */
    char *real = output_path ? realpath(output_path, NULL) : NULL;
    char *holder = real ? path_directory(real) : NULL,
         *recording = S_ISDIR(status.st_mode) ? mem_strdup(input) : path_directory(input);
    const char *name = real ? path_base(real) : "";
    bool is_part = text_starts(name, "data") && !name[4 + strspn(name + 4, ".0123456789")];
    bool same = is_same_file(&status, output) ||
                (is_part && stat(holder, &parent) == 0 && stat(recording, &status) == 0 &&
                 is_same_file(&parent, &status));
    free(real);
    free(holder);
    free(recording);
    return same;
}

static struct error *check_output_is_no_input(const struct request *request, const char *path)
{
    struct stat output;
    path = path && text_equal(path, "-") ? NULL : path;
    if ((path ? stat(path, &output) : fstat(STDOUT_FILENO, &output)) != 0 ||
        !S_ISREG(output.st_mode))
        return NULL;
    bool is_input = is_read_from(request->load.symbols.kallsyms, path, &output) ||
                    is_read_from(request->load.symbols.vmlinux, path, &output);
    vec_foreach (input, &request->inputs)
        is_input |= is_read_from(*input, path, &output);
    vec_foreach (base, &request->bases)
        is_input |= is_read_from(*base, path, &output);
    return is_input ? error_create(ERROR_USAGE, path ? path : "standard output",
                                   "it is an input too, and would be lost; write to another file")
                    : NULL;
}

static struct error *check_exists(const char *path, const char *action)
{
    return path && access(path, R_OK) != 0 ? error_from_errno(path, action, errno) : NULL;
}

/* They are read last, by when a recording in a pipe would have been used up. */
static struct error *check_bases_exist(const struct request *request)
{
    struct error *error = NULL;
    vec_foreach (base, &request->bases)
        error = error_first(error, check_exists(text_equal(*base, "-") ? NULL : *base, "read it"));
    return error;
}

/* A mistyped path would otherwise only show as missing names. */
static struct error *check_symbol_paths(const struct symbol_options *symbols, bool quiet)
{
    if (symbols->buildid_dir && access(symbols->buildid_dir, F_OK) != 0 && !quiet)
        say("warning: %s: there is no such directory for --buildid-dir", symbols->buildid_dir);
    struct error *error = check_exists(symbols->symfs, "use it for --symfs");
    error = error_first(error, check_exists(symbols->vmlinux, "use it for --vmlinux"));
    vec_foreach (directory, &symbols->search)
        error = error_first(error, check_exists(*directory, "use it for --search"));
    return error;
}

static bool needs_categories(const struct request *request)
{
    return request->command == &commands[COMMAND_CHAINS] || request->labels.categories ||
           request->keys.only_unmatched || stats_keys_have(&request->keys, KEY_CATEGORY);
}

static bool is_whole_stream(const struct input *input)
{
    return input->container && text_equal(input->container, "pipe") && !input->damage.count;
}

static struct error *load_each(struct profile *profile, const struct request *request,
                               const struct load_options *options, const char *const *paths,
                               size_t count)
{
    struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        interrupt_begin(paths[i]);
        error = load_input(profile, paths[i], options);
        interrupt_end(!error && is_whole_stream(vec_last(&profile->inputs)));
        if (!error)
            say_about_input(request, profile, vec_last(&profile->inputs));
    }
    return error;
}

/* A position, or the default, means an event of the inputs. So the baseline is asked by name. */
static struct error *load_baseline(struct profile *profile, const struct request *request)
{
    struct load_options options = request->load;
    memset(&options.events, 0, sizeof options.events);
    vec_foreach (name, &request->events)
        vec_push(&options.events, *name);
    vec_foreach (event, &profile->events) {
        if (!weight_is_zero(event->kept))
            vec_push(&options.events, profile_text(profile, event->key.name));
    }
    profile_begin_baseline(profile);
    struct error *error =
        load_each(profile, request, &options, request->bases.items, request->bases.count);
    profile_end_baseline(profile);
    vec_deinit(&options.events);
    return error;
}

static struct error *load_inputs(struct profile *profile, const struct request *request)
{
    struct categories categories = {0};
    struct error *error = categories_read(&categories, request->categories);
    if (!error && request->category_order)
        error = categories_reorder(&categories, request->category_order);
    if (!error)
        error = load_each(profile, request, &request->load, request->inputs.items,
                          request->inputs.count);
    if (!error && request->bases.count)
        error = load_baseline(profile, request);
    if (!error)
        error = check_traces_were_followed(request, profile);
    unsigned matched;
    if (!error)
        error = transform_profile(profile, &request->transforms, &matched);
    if (!error && !request->quiet)
        say_about_idle_filters(&request->transforms, matched);
    if (!error && needs_categories(request))
        categorize(profile, &categories);
    categories_deinit(&categories);
    if (request->verbose)
        say_about_searches(profile);
    return error;
}

static enum exit_status judge(const struct request *request, const struct profile *profile,
                              const struct selection *selection, const struct gap_reports *gaps)
{
    if (conditions_hold(request, profile, selection, gaps))
        return STATUS_CONDITION;
    vec_foreach (input, &profile->inputs) {
        if (input->damage.count &&
            !request->as_perf_to_profile) /* to pprof, any status but 0 is failure */
            return STATUS_DAMAGED;
    }
    return STATUS_DONE;
}

static void survey_gaps(struct gap_reports *gaps, const struct request *request,
                        const struct selection *selection)
{
    if ((request->load.details & DETAIL_BRANCH_EVENT) && selection_has_branches(selection))
        gap_report_init_for_branches(&gaps->own, selection);
    else
        gap_report_init(&gaps->own, selection);
    if (request->bases.count)
        gap_report_init(&gaps->baseline, selection->baseline);
}

/* There is a selection for each --event, or one for the default. The first is the subject. */
static struct error *select_events(struct selection *selections, const struct request *request,
                                   const struct profile *profile)
{
    const char *first = request->events.count ? request->events.items[0] : NULL;
    struct error *error = selection_init(selections, profile, first, request->by_samples);
    for (size_t i = 1; !error && i < request->events.count; i++)
        error =
            selection_init(&selections[i], profile, request->events.items[i], request->by_samples);
    if (!error && request->per)
        error = selection_divide(selections, request->per);
    return error ? error : selection_compare(selections, first, request->normalizes);
}

/* Only now is it known whether the input was folded text that brings its own baseline. */
static struct error *check_has_baseline(const struct request *request,
                                        const struct selection *selection)
{
    const char *needy = conditions_need_baseline(request) ? "--fail-if growth"
                        : request->normalizes             ? "--normalize"
                        : request->has_change             ? "--change"
                                                          : NULL;
    if (!needy || (selection && selection->baseline))
        return NULL;
    return usage_error("%s needs something to compare with; give --base FILE to folded, flamegraph "
                       "or stats",
                       needy);
}

static void say_about_selection(const struct request *request, const struct selection *selection,
                                const struct gap_reports *gaps)
{
    const struct command *command = request->command;
    if (!request->events.count && !command->shows_all_events)
        say_about_events(selection);
    if (selection->profile->inputs.count > 1 && !command->shows_all_events)
        say_about_unused_inputs(selection);
    if (!command->describes) {
        say_about_gaps(selection->profile, &gaps->own, false);
        say_about_gaps(selection->profile, &gaps->baseline, true);
    }
    if (conditions_need_baseline(request) && !selection_event(selection)->counts_samples)
        say("warning: the input does not say how many samples there were, so the noise is "
            "reckoned as if each count were one");
}

static struct error *write_profile(const struct request *request, const struct profile *profile,
                                   struct output *output, enum exit_status *status)
{
    size_t count = MAX(request->events.count, 1);
    struct selection *selections = NEW_ARRAY(struct selection, count);
    struct error *error = select_events(selections, request, profile);
    const struct selection *selection = error ? NULL : selections;
    if (error && request->command->describes && !request->events.count) {
        say("warning: %s", error->message);
        error_destroy(error);
        error = NULL;
    }
    if (!error)
        error = check_has_baseline(request, selection);

    struct gap_reports gaps = {0};
    if (!error && selection && (!request->quiet || request->conditions.count))
        survey_gaps(&gaps, request, selection);
    if (!error && selection && !request->quiet)
        say_about_selection(request, selection, &gaps);
    if (!error)
        error = request->command->write(
            &(struct assignment){output_begin(output), request, profile, selection, count});
    if (!error)
        *status = judge(request, profile, selection, &gaps);

    gap_report_deinit(&gaps.own);
    gap_report_deinit(&gaps.baseline);
    for (size_t i = 0; i < count; i++)
        selection_deinit(&selections[i]);
    free(selections);
    return error;
}

static struct error *stream_traces(struct request *request, struct profile *profile,
                                   struct output *output, enum exit_status *status)
{
    struct trace_listener printer = trace_printer(output_begin(output), request->view);
    request->load.listener = &printer;
    struct error *error = load_inputs(profile, request);
    request->load.listener = NULL;
    if (!error)
        *status = judge(request, profile, NULL, &(struct gap_reports){0});
    return error;
}

struct error *convert(struct request *request, enum exit_status *status)
{
    const char *file = request->layout.format == FORMAT_SVG ? request->command->chart_file
                                                            : request->command->terminal_file;
    const char *diverted = !request->output && isatty(STDOUT_FILENO) ? file : NULL;
    const char *path = diverted ? diverted : request->output;
    struct error *error = error_first(check_output_is_no_input(request, path),
                                      check_symbol_paths(&request->load.symbols, request->quiet));
    error = error_first(error, check_bases_exist(request));
    if (error)
        return error;

    /* The output is opened first, so that a recording in a pipe is not used up in vain. */
    struct output output;
    struct profile profile;
    profile_init(&profile);
    request->load.pool = pool_create(request->threads);
    error = output_open(&output, path, request->as_perf_to_profile);
    if (!error && request->command->streams) {
        error = stream_traces(request, &profile, &output, status);
    } else {
        error = error ? error : load_inputs(&profile, request);
        error = error ? error : write_profile(request, &profile, &output, status);
    }
    error = output_close(&output, error);
    if (!error && diverted)
        say("wrote %s", diverted);

    pool_destroy(request->load.pool);
    profile_deinit(&profile);
    return error;
}
