#include "cli/batch/batch.h"

#include "base/text.h"
#include "cli/batch/job.h"
#include "cli/commands/convert.h"
#include "cli/commands/preflight.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/status_line.h"

#include <unistd.h>

#define FAILURES_SHOWN 10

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
    struct batch_context batch;
    struct digest shared;
    VEC(const char *) inputs_by_outcome[OUTCOME_COUNT];
    enum exit_status status;
};

/* The outputs are what matters, so the batch goes on even if nobody reads these lines. */
static void print_outcome(const struct batch_input *input, enum outcome outcome)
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

static void process_input(struct batch_run *run, size_t position)
{
    const struct batch_input *input = &run->batch.input_list.inputs.items[position];
    struct manifest manifest;
    enum outcome outcome = UP_TO_DATE;
    progress_begin_input(run->batch.progress, position, input->path);
    manifest_init(&manifest, &run->shared, input);
    if (!run->batch.line->options.batch.updates || !manifest_is_current(&manifest)) {
        bool is_all_kept;
        enum exit_status status = convert_batch_input(&run->batch, input, &manifest, &is_all_kept);
        outcome = is_all_kept && status == STATUS_DONE ? UP_TO_DATE : outcome_of_status[status];
        run->status = worse_status(run->status, status);
    }
    manifest_deinit(&manifest);
    vec_push(&run->inputs_by_outcome[outcome], input->path);
    print_outcome(input, outcome);
}

static void log_summary(const struct batch_run *run)
{
    struct out line = {0};
    const char *separator = ": ";
    text_count(&line, run->batch.input_list.inputs.count, "input");
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        if (!run->inputs_by_outcome[i].count)
            continue;
        out_text(&line, separator);
        text_grouped(&line, run->inputs_by_outcome[i].count);
        out_printf(&line, " %s", outcome_texts[i].phrase);
        separator = ", ";
    }
    if (run->batch.input_list.repeats) {
        out_text(&line, "; left out ");
        text_count(&line, run->batch.input_list.repeats, "repeat");
    }
    log_message("%s", out_string(&line));
    out_deinit(&line);

    for (enum outcome i = CORRUPT; i < OUTCOME_COUNT; i++) {
        size_t count = run->inputs_by_outcome[i].count;
        for (size_t j = 0; j < MIN(count, FAILURES_SHOWN); j++)
            log_message("  %s: %s", outcome_texts[i].phrase, run->inputs_by_outcome[i].items[j]);
        if (count > FAILURES_SHOWN)
            log_message("  and %zu more, which standard output lists", count - FAILURES_SHOWN);
    }
}

static struct error *process_inputs(struct batch_run *run)
{
    struct batch_context *batch = &run->batch;
    const struct options *options = &batch->line->options;
    size_t input_count = batch->input_list.inputs.count;
    session_init(&batch->session, options->threads,
                 input_count + options->bases.count > 1 || batch->line->parts.list.count > 1);
    batch->progress = options->log.quiet ? NULL : progress_create(input_count);
    struct error *error = NULL;
    vec_foreach (part, &batch->line->parts.list)
        error = error ? error : prepare_categories(&batch->session, part);
    if (!error)
        error = manifests_prepare(&run->shared, batch->line);
    for (size_t i = 0; !error && i < run->batch.input_list.inputs.count; i++)
        process_input(run, i);
    progress_destroy(batch->progress);
    session_deinit(&batch->session);
    if (!error && (!options->log.quiet || run->status != STATUS_DONE))
        log_summary(run);
    return error;
}

struct error *run_batch(const struct command_line *line, enum exit_status *status)
{
    const struct options *options = &line->options;
    struct batch_run run = {.batch.line = line};
    struct error *error = check_paths(options);
    if (!error)
        error = input_list_read(&run.batch.input_list, options);
    if (!error)
        error = process_inputs(&run);
    *status = run.status;
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++)
        vec_deinit(&run.inputs_by_outcome[i]);
    input_list_deinit(&run.batch.input_list);
    return error;
}
