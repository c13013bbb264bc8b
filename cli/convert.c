#include "cli/convert.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/output.h"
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
    return is_input ? error_create(ERROR_USAGE, path ? path : "standard output",
                                   "it is an input too, and would be lost; write to another file")
                    : NULL;
}

static struct error *check_exists(const char *path, const char *action)
{
    return path && access(path, R_OK) != 0 ? error_from_errno(path, action, errno) : NULL;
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

static struct error *load_inputs(struct profile *profile, const struct request *request)
{
    struct categories categories = {0};
    struct error *error = categories_read(&categories, request->categories);
    if (!error && request->category_order)
        error = categories_reorder(&categories, request->category_order);
    for (size_t i = 0; !error && i < request->inputs.count; i++) {
        interrupt_begin(request->inputs.items[i]);
        error = load_input(profile, request->inputs.items[i], &request->load);
        interrupt_end(!error && is_whole_stream(vec_last(&profile->inputs)));
        if (!error)
            say_about_input(request, profile, vec_last(&profile->inputs));
    }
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

static double measure(const struct profile *profile, const struct gap_report *gaps,
                      enum measure what)
{
    u64 part = what == MEASURE_UNNAMED     ? gaps->unnamed
               : what == MEASURE_TRUNCATED ? gaps->truncated
                                           : 0;
    u64 whole = what == MEASURE_LOST ? 0 : gaps->total;
    for (size_t i = 0; what == MEASURE_LOST && i < profile->inputs.count; i++) {
        const struct input *input = &profile->inputs.items[i];
        part = add_saturating(part, input->lost);
        whole = add_saturating(whole, add_saturating(input->lost, input->samples));
    }
    return whole ? 100 * (double)part / (double)whole : 0;
}

static enum exit_status judge(const struct request *request, const struct profile *profile,
                              const struct gap_report *gaps)
{
    enum exit_status status = STATUS_DONE;
    vec_foreach (input, &profile->inputs) {
        if (input->damage.count &&
            !request->as_perf_to_profile) /* to pprof, any status but 0 is failure */
            status = STATUS_DAMAGED;
    }
    vec_foreach (condition, &request->conditions) {
        double percent = measure(profile, gaps, condition->measure);
        if (percent > condition->percent ||
            (condition->or_equal && percent == condition->percent)) {
            say("--fail-if %s holds: it is %.2f%%", condition->text, percent);
            status = STATUS_CONDITION;
        }
    }
    return status;
}

static void survey_gaps(struct gap_report *gaps, const struct request *request,
                        const struct selection *selection)
{
    if ((request->load.details & DETAIL_BRANCH_EVENT) && selection_has_branches(selection))
        gap_report_init_for_branches(gaps, selection);
    else
        gap_report_init(gaps, selection);
}

static struct error *write_profile(const struct request *request, const struct profile *profile,
                                   struct output *output, enum exit_status *status)
{
    const struct command *command = request->command;
    struct selection selection;
    struct error *error = selection_init(&selection, profile, request->event, request->by_samples);
    bool has_selection = !error;
    if (error && command->describes && !request->event) {
        say("warning: %s", error->message);
        error_destroy(error);
        error = NULL;
    }

    struct gap_report gaps = {0};
    if (has_selection && (!request->quiet || request->conditions.count))
        survey_gaps(&gaps, request, &selection);
    if (has_selection && !request->quiet && !request->event && !command->shows_all_events)
        say_about_events(&selection);
    if (has_selection && !request->quiet && profile->inputs.count > 1 && !command->shows_all_events)
        say_about_unused_inputs(&selection);
    if (has_selection && !request->quiet && !command->describes)
        say_about_gaps(profile, &gaps);
    if (!error)
        error = command->write(&(struct assignment){output_begin(output), request, profile,
                                                    has_selection ? &selection : NULL});
    if (!error)
        *status = judge(request, profile, &gaps);

    gap_report_deinit(&gaps);
    selection_deinit(&selection);
    return error;
}

struct error *convert(struct request *request, enum exit_status *status)
{
    const char *file =
        request->layout.format == FORMAT_SVG ? "chains.svg" : request->command->terminal_file;
    const char *diverted = !request->output && isatty(STDOUT_FILENO) ? file : NULL;
    const char *path = diverted ? diverted : request->output;
    struct error *error = error_first(check_output_is_no_input(request, path),
                                      check_symbol_paths(&request->load.symbols, request->quiet));
    if (error)
        return error;

    /* The output is opened first, so that a recording in a pipe is not used up in vain. */
    struct output output;
    struct profile profile;
    profile_init(&profile);
    request->load.pool = pool_create(request->threads);
    error = output_open(&output, path, request->as_perf_to_profile);
    if (!error)
        error = load_inputs(&profile, request);
    if (!error)
        error = write_profile(request, &profile, &output, status);
    error = output_close(&output, error);
    if (!error && diverted)
        say("wrote %s", diverted);

    pool_destroy(request->load.pool);
    profile_deinit(&profile);
    return error;
}
