#include "cli/batch/batch.h"

#include "base/text.h"
#include "cli/batch/job.h"
#include "cli/commands/preflight.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/status_line.h"

#include <unistd.h>

#define FAULTS_SHOWN 10

enum outcome { CONVERTED, UP_TO_DATE, CORRUPT, CONDITION_HELD, FAILED, OUTCOME_COUNT };

static const struct outcome_text {
    const char *word;   /* for scripts */
    const char *phrase; /* for people */
} outcome_texts[OUTCOME_COUNT] = {
    [CONVERTED] = {"converted", "converted"}, [UP_TO_DATE] = {"up-to-date", "up to date"},
    [CORRUPT] = {"damaged", "damaged"},       [CONDITION_HELD] = {"fail-if", "caught by --fail-if"},
    [FAILED] = {"failed", "failed"},
};

static const enum outcome outcome_of_status[] = {
    [STATUS_DONE] = CONVERTED,
    [STATUS_FAILED] = FAILED,
    [STATUS_USAGE] = FAILED,
    [STATUS_CORRUPT] = CORRUPT,
    [STATUS_CONDITION] = CONDITION_HELD,
};

struct batch_run {
    struct request *request;
    struct input_list input_list;
    struct session session;
    struct digest shared;
    VEC(const char *) inputs_by_outcome[OUTCOME_COUNT];
    enum exit_status status;
};

/* The outputs are what matters, so the batch goes on even if nobody reads these lines. */
static void list(const struct batch_input *input, enum outcome outcome)
{
    struct out line = {0};
    out_printf(&line, "%s\t", outcome_texts[outcome].word);
    text_escape(&line, input->path, NULL);
    out_char(&line, '\t');
    text_escape(&line, input->stem, NULL);
    out_char(&line, '\n');
    status_line_replace(STDOUT_FILENO, line.bytes, line.size);
    out_deinit(&line);
}

static void take_input(struct batch_run *run, size_t position)
{
    const struct batch_input *input = &run->input_list.inputs.items[position];
    struct manifest manifest;
    enum outcome outcome = UP_TO_DATE;
    progress_begin_input(run->session.progress, position, input->path);
    manifest_init(&manifest, &run->shared, input);
    if (!run->request->batch.updates || !manifest_holds(&manifest)) {
        bool is_all_kept;
        enum exit_status status = convert_batch_input(input, &run->input_list, run->request,
                                                      &run->session, &manifest, &is_all_kept);
        outcome = is_all_kept && status == STATUS_DONE ? UP_TO_DATE : outcome_of_status[status];
        run->status = worse_status(run->status, status);
    }
    manifest_deinit(&manifest);
    vec_push(&run->inputs_by_outcome[outcome], input->path);
    list(input, outcome);
}

static void log_summary(const struct batch_run *run)
{
    struct out line = {0};
    const char *separator = ": ";
    text_count(&line, run->input_list.inputs.count, "input");
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        if (!run->inputs_by_outcome[i].count)
            continue;
        out_text(&line, separator);
        text_grouped(&line, run->inputs_by_outcome[i].count);
        out_printf(&line, " %s", outcome_texts[i].phrase);
        separator = ", ";
    }
    if (run->input_list.repeats) {
        out_text(&line, "; left out ");
        text_count(&line, run->input_list.repeats, "repeat");
    }
    log_message("%s", out_string(&line));
    out_deinit(&line);

    for (enum outcome i = CORRUPT; i < OUTCOME_COUNT; i++) {
        size_t count = run->inputs_by_outcome[i].count;
        for (size_t j = 0; j < MIN(count, FAULTS_SHOWN); j++)
            log_message("  %s: %s", outcome_texts[i].phrase, run->inputs_by_outcome[i].items[j]);
        if (count > FAULTS_SHOWN)
            log_message("  and %zu more, which standard output lists", count - FAULTS_SHOWN);
    }
}

static struct error *take_all(struct batch_run *run)
{
    struct request *request = run->request;
    struct error *error = NULL;
    session_init(&run->session, request, run->input_list.inputs.count);
    vec_foreach (part, &request->batch.parts)
        error = error ? error : session_equip(&run->session, part);
    if (!error)
        error = manifests_prepare(&run->shared, request);
    for (size_t i = 0; !error && i < run->input_list.inputs.count; i++)
        take_input(run, i);
    session_deinit(&run->session);
    if (!error && (!request->quiet || run->status != STATUS_DONE))
        log_summary(run);
    return error;
}

struct error *run_batch(struct request *request, enum exit_status *status)
{
    struct batch_run run = {.request = request};
    struct error *error = check_paths(request);
    if (!error)
        error = input_list_read(&run.input_list, request);
    if (!error)
        error = take_all(&run);
    *status = run.status;
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++)
        vec_deinit(&run.inputs_by_outcome[i]);
    input_list_deinit(&run.input_list);
    return error;
}
