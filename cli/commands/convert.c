#include "cli/commands/convert.h"

#include "cli/commands/preflight.h"
#include "cli/commands/writing.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/session_log.h"

#include <unistd.h>

struct error *prepare_categories(struct session *session, const struct options *options)
{
    return options->spec.categorizes || options->categories || options->category_order
               ? session_read_categories(session, options->categories, options->category_order)
               : NULL;
}

/* `trace` may be NULL. The profile needs deinit even after an error. */
static struct error *load(const struct conversion *conversion, const struct trace_sink *trace,
                          struct profile *profile)
{
    struct session_log log;
    session_log_init(&log, conversion->options, conversion->progress);
    log.counts_inputs = true;
    log.sink.trace = trace;
    return session_load(conversion->session, &conversion->options->spec, &log.sink,
                        conversion->inputs, profile);
}

struct error *stream_traces(const struct conversion *conversion, enum exit_status *status)
{
    if (!output_is_stored(conversion->output))
        progress_end(conversion->progress);
    struct trace_sink printer =
        trace_printer(output_begin(conversion->output), conversion->options->exporter.view);
    struct profile profile;
    struct error *error = load(conversion, &printer, &profile);
    *status = status_of_inputs(conversion->options, &profile);
    profile_deinit(&profile);
    return error;
}

static struct error *load_and_write(const struct conversion *conversion, enum exit_status *status)
{
    struct profile profile;
    struct error *error = load(conversion, NULL, &profile);
    show_progress_of_output(conversion);
    if (!error)
        error = write_profile(conversion, &profile, status);
    profile_deinit(&profile);
    return error;
}

/*
 * A crafted recording could put terminal escape sequences into binary output. Every other output is
 * escaped text.
 */
static struct error *check_can_be_shown(const struct options *options, const struct output *output)
{
    if (!options->command->is_binary || !isatty(output->fd))
        return NULL;
    return error_create(ERROR_USAGE, output->name,
                        "cannot write a binary profile to a terminal; name a file with -o");
}

struct error *convert(const struct options *options, enum exit_status *status)
{
    const char *file = options->exporter.layout.format == FORMAT_SVG
                           ? options->command->chart_file
                           : options->command->terminal_file;
    const char *diverted = !options->output && isatty(STDOUT_FILENO) ? file : NULL;
    const char *path = diverted ? diverted : options->output;
    struct error *error = check_output_is_no_input(options, &options->inputs, path);
    if (!error && diverted)
        error = output_check_chosen_path(diverted, S_IFREG);
    error = error_first(error, check_paths(options));
    if (error)
        return error;

    /* The output is opened first, so that a recording in a pipe is not used up in vain. */
    struct output output;
    struct session session;
    session_init(&session, options->threads, options->inputs.count + options->bases.count > 1);
    struct conversion conversion = {
        .options = options,
        .session = &session,
        .progress = options->log.quiet ? NULL : progress_create(options->inputs.count),
        .inputs = &options->inputs,
        .output = &output,
    };
    error = output_open(&output, path, options->as_perf_to_profile);
    if (!error)
        error = check_can_be_shown(options, &output);
    if (!error)
        error = prepare_categories(&session, options);
    if (!error)
        error = options->command->load_and_write
                    ? options->command->load_and_write(&conversion, status)
                    : load_and_write(&conversion, status);
    error = output_close(&output, error);
    progress_destroy(conversion.progress);
    session_deinit(&session);
    if (!error && diverted)
        log_message("wrote %s", diverted);
    return error;
}
