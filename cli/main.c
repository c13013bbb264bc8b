#include "cli/args/arguments.h"
#include "cli/args/help.h"
#include "cli/batch/batch.h"
#include "cli/commands/convert.h"
#include "cli/commands/output.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"
#include "cli/version.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

void out_of_memory(void)
{
    interrupt_clean_up();
    fputs("perfconv: out of memory; process less data with --time, --pids or --no-inline\n",
          stderr);
    _exit(STATUS_FAILED);
}

void out_of_descriptors(const char *path, int failure)
{
    /* The other threads are likely to run out as well, and one message is enough. */
    static atomic_flag has_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&has_reported))
        pause();
    log_collect(NULL);
    log_message("%s: cannot open it: %s; %s", path, strerror(failure),
                failure == EMFILE ? "raise the limit with `ulimit -n`"
                                  : "close some other programs, or raise the sysctl fs.file-max");
    interrupt_clean_up();
    _exit(STATUS_FAILED);
}

static struct error *explain(const struct options *options)
{
    struct output output;
    struct error *error = output_open(&output, NULL, false);
    if (options->wants_help)
        write_help(output_begin(&output), options);
    else
        out_text(output_begin(&output), "perfconv " VERSION "\n");
    return output_close(&output, error);
}

int main(int count, char **arguments)
{
    /* Both then show up as failed writes, which can be cleaned up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    interrupt_install();
    mem_prepare_heap();

    struct command_line line;
    const struct options *options = &line.options;
    enum exit_status status = STATUS_DONE;
    struct error *error = parse_arguments(&line, count, arguments);
    if (!error && (options->wants_help || options->wants_version))
        error = explain(options);
    else if (!error)
        error = line.parts.list.count ? run_batch(&line, &status) : convert(options, &status);

    if (error && error->kind != ERROR_CLOSED_PIPE) {
        log_message("%s", error->message);
        status = status_of_error(error);
    }
    error_destroy(error);
    command_line_deinit(&line);
    return (int)status;
}
