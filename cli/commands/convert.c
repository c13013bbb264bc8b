#include "cli/commands/convert.h"

#include "cli/commands/commands.h"
#include "cli/commands/loading.h"
#include "cli/commands/preflight.h"
#include "cli/commands/report.h"
#include "cli/commands/reread.h"
#include "cli/commands/writing.h"
#include "cli/terminal/messages.h"

#include <unistd.h>

/* Whatever goes into a pipe may well come out on the terminal that the bar is on. */
static void make_way_for(const struct output *output, struct progress *progress)
{
    if (output_is_stored(output))
        progress_begin_output(progress, output->name);
    else
        progress_end(progress);
}

static struct error *stream_traces(struct session *session, struct request *request,
                                   struct profile *profile, struct output *output,
                                   enum exit_status *status)
{
    if (!output_is_stored(output))
        progress_end(session->progress);
    struct trace_sink printer = trace_printer(output_begin(output), request->view);
    request->load.sink = &printer;
    struct error *error = load_profile(session, profile, request);
    request->load.sink = NULL;
    *status = status_of_inputs(request, profile);
    return error;
}

static struct error *load_and_write(struct session *session, struct request *request,
                                    struct profile *profile, struct output *output,
                                    enum exit_status *status)
{
    struct error *error;
    for (unsigned reading = 0;; reading++) {
        reread_allow(request, reading);
        error = load_profile(session, profile, request);
        if (!reread_is_needed(request, error))
            break;
        error_destroy(error);
        profile_deinit(profile);
        profile_init(profile);
    }
    make_way_for(output, session->progress);
    return error ? error : write_profile(request, profile, output, status);
}

static struct error *write_report(struct session *session, const struct request *request,
                                  struct output *output, enum exit_status *status)
{
    struct report report;
    struct error *error = gather_report(&report, session, request, NULL, status);
    make_way_for(output, session->progress);
    if (!error)
        export_report(output_begin(output), &report);
    report_deinit(&report);
    return error;
}

/* Every other output is plain text. A recording could steer these bytes into escape sequences. */
static struct error *check_can_be_shown(const struct request *request, const struct output *output)
{
    if (request->command != &commands[COMMAND_PPROF] || !isatty(output->fd))
        return NULL;
    return error_create(ERROR_USAGE, output->name,
                        "it is a terminal, and a profile is not text; name a file with -o");
}

struct error *convert(struct request *request, enum exit_status *status)
{
    const char *file = request->layout.format == FORMAT_SVG ? request->command->chart_file
                                                            : request->command->terminal_file;
    const char *diverted = !request->output && isatty(STDOUT_FILENO) ? file : NULL;
    const char *path = diverted ? diverted : request->output;
    struct error *error = check_output_is_no_input(request, path);
    if (!error && diverted)
        error = output_check_chosen_path(diverted, S_IFREG);
    error = error_first(error, check_paths(request));
    if (error)
        return error;

    /* The output is opened first, so that a recording in a pipe is not used up in vain. */
    struct output output;
    struct session session;
    struct profile profile;
    profile_init(&profile);
    session_init(&session, request, request->inputs.count);
    error = output_open(&output, path, request->as_perf_to_profile);
    if (!error)
        error = check_can_be_shown(request, &output);
    if (!error)
        error = session_equip(&session, request);
    if (!error && request->command == &commands[COMMAND_REPORT])
        error = write_report(&session, request, &output, status);
    else if (!error)
        error = request->command->streams
                    ? stream_traces(&session, request, &profile, &output, status)
                    : load_and_write(&session, request, &profile, &output, status);
    error = output_close(&output, error);
    session_deinit(&session);
    if (!error && diverted)
        log_message("wrote %s", diverted);
    profile_deinit(&profile);
    return error;
}
