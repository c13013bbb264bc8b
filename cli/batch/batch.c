#include "cli/batch/batch.h"

#include "base/io/file.h"
#include "base/io/file_watch.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "cli/batch/job.h"
#include "cli/batch/worker_threads.h"
#include "cli/commands/convert.h"
#include "cli/commands/preflight.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/status_line.h"

#include "load/usable_memory.h"
#include "symbolize/cache.h"

#include <sys/resource.h>
#include <unistd.h>

#define FAILURES_SHOWN 10

/* A small input cannot keep several threads busy, so enough of them in a row get a thread each. */
#define SMALL_INPUT_SIZE (8 * MIB)
#define LEAST_PARALLEL_INPUTS 4
#define DESCRIPTORS_PER_WORKER 64

/* An input's result is its exit status, or else this. */
#define RESULT_UP_TO_DATE UINT8_MAX

enum outcome { CONVERTED, UP_TO_DATE, CORRUPT, CONDITION_HELD, FAILED, OUTCOME_COUNT };

static const struct outcome_text {
    const char *word;   /* for scripts */
    const char *phrase; /* for people */
} outcome_texts[OUTCOME_COUNT] = {
    [CONVERTED] = {"converted", "converted"}, [UP_TO_DATE] = {"up-to-date", "up to date"},
    [CORRUPT] = {"damaged", "corrupt"},       [CONDITION_HELD] = {"fail-if", "caught by --fail-if"},
    [FAILED] = {"failed", "failed"},
};

static const enum outcome outcome_of_status[] = {
    [STATUS_DONE] = CONVERTED,
    [STATUS_FAILED] = FAILED,
    [STATUS_USAGE] = FAILED,
    [STATUS_CORRUPT] = CORRUPT,
    [STATUS_CONDITION] = CONDITION_HELD,
};

/* What a worker thread keeps from one input to the next. The first has the batch's own symbols. */
struct worker_state {
    struct batch_context batch; /* with one thread, and no progress bar */
    struct watch_list *watches; /* NULL for the first */
};

struct batch_run {
    struct batch_context batch;
    struct digest shared;
    VEC(struct worker_state) workers;
    VEC(const char *) inputs_by_outcome[OUTCOME_COUNT];
    enum exit_status status;
};

/* Consecutive inputs that the workers convert. */
struct parallel_inputs {
    const struct batch_run *run;
    size_t first;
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

static u8 convert_input(const struct batch_context *batch, const struct digest *shared,
                        size_t position)
{
    const struct batch_input *input = &batch->input_list.inputs.items[position];
    struct manifest manifest;
    u8 result = RESULT_UP_TO_DATE;
    manifest_init(&manifest, shared, input);
    if (!batch->line->options.batch.updates || !manifest_is_current(&manifest)) {
        bool is_all_kept;
        enum exit_status status = convert_batch_input(batch, input, &manifest, &is_all_kept);
        result = is_all_kept && status == STATUS_DONE ? RESULT_UP_TO_DATE : status;
    }
    manifest_deinit(&manifest);
    return result;
}

static void record_result(struct batch_run *run, size_t position, u8 result)
{
    const struct batch_input *input = &run->batch.input_list.inputs.items[position];
    enum outcome outcome = UP_TO_DATE;
    if (result != RESULT_UP_TO_DATE) {
        outcome = outcome_of_status[result];
        run->status = worse_status(run->status, result);
    }
    vec_push(&run->inputs_by_outcome[outcome], input->path);
    print_outcome(input, outcome);
}

static void show_progress(const struct batch_run *run, size_t position)
{
    progress_begin_input(run->batch.progress, position,
                         run->batch.input_list.inputs.items[position].path);
}

static u8 convert_in_worker(void *context, size_t worker, size_t task)
{
    const struct parallel_inputs *inputs = context;
    const struct worker_state *state = &inputs->run->workers.items[worker];
    watch_list_choose(state->watches);
    return convert_input(&state->batch, &inputs->run->shared, inputs->first + task);
}

/* Each worker loads its own symbol files, and so may need as much memory as one input has taken. */
static size_t count_workers(const struct batch_run *run)
{
    struct rusage usage = {0};
    struct rlimit descriptors = {0};
    getrusage(RUSAGE_SELF, &usage);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    u64 count = usable_memory_size() / 2 / MAX((u64)usage.ru_maxrss * KIB, 1);
    count = MIN(count, descriptors.rlim_cur / DESCRIPTORS_PER_WORKER);
    return MIN(count, run->batch.line->options.threads);
}

static void add_workers(struct batch_run *run)
{
    for (size_t i = 0, count = count_workers(run); i < count; i++) {
        struct worker_state state = {.batch = run->batch};
        state.batch.progress = NULL;
        state.batch.session.pool = pool_create(1);
        if (i) {
            state.batch.session.cache = symbol_cache_create();
            state.watches = watch_list_create();
        }
        vec_push(&run->workers, state);
    }
}

static void remove_workers(struct batch_run *run)
{
    vec_foreach (state, &run->workers) {
        pool_destroy(state->batch.session.pool);
        if (state->watches) {
            symbol_cache_destroy(state->batch.session.cache);
            watch_list_destroy(state->watches);
        }
    }
    vec_deinit(&run->workers);
}

static void process_in_parallel(struct batch_run *run, size_t first, size_t count)
{
    if (!run->workers.count)
        add_workers(run);
    struct parallel_inputs inputs = {.run = run, .first = first};
    struct worker_threads *workers =
        worker_threads_create(MIN(run->workers.count, count), count, convert_in_worker, &inputs);
    for (size_t i = 0; i < count; i++) {
        u8 result;
        show_progress(run, first + i);
        if (!worker_threads_take(workers, i, &result))
            result = convert_input(&run->batch, &run->shared, first + i);
        record_result(run, first + i, result);
    }
    worker_threads_destroy(workers);
}

/* A file called `data` may be the small main file of a recording that fills its directory. */
static bool is_small(const char *path)
{
    struct stat status;
    return !text_equal(path, "-") && !text_equal(path_base(path), "data") &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (u64)status.st_size <= SMALL_INPUT_SIZE;
}

/*
 * Workers could not share a palette or a pipe, and would all download the same files. Each also
 * maps every binary for itself, so no limit on virtual memory is sure to be enough.
 */
static bool allows_workers(const struct options *options)
{
    const struct symbol_options *symbols = &options->spec.load.symbols;
    return options->threads > 1 && !options->exporter.keeps_palette && !symbols->debuginfod &&
           !(symbols->kallsyms && path_is_stream(symbols->kallsyms)) &&
           virtual_memory_limit() == NO_MEMORY_LIMIT;
}

/* How many inputs from `first` on are to be converted in parallel, or 0. */
static size_t count_parallel_inputs(const struct batch_run *run, size_t first)
{
    const struct input_list *list = &run->batch.input_list;
    /* The first conversion shows how much memory one takes. */
    bool has_converted = first > run->inputs_by_outcome[UP_TO_DATE].count;
    if (!has_converted || !allows_workers(&run->batch.line->options))
        return 0;
    size_t end = first;
    while (end < list->inputs.count && is_small(list->inputs.items[end].path))
        end++;
    return end - first >= LEAST_PARALLEL_INPUTS ? end - first : 0;
}

/* Returns how many inputs it has processed. */
static size_t process_next(struct batch_run *run, size_t position)
{
    size_t count = count_parallel_inputs(run, position);
    if (count) {
        process_in_parallel(run, position, count);
        return count;
    }
    show_progress(run, position);
    record_result(run, position, convert_input(&run->batch, &run->shared, position));
    return 1;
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
    for (size_t position = 0; !error && position < input_count;)
        position += process_next(run, position);
    remove_workers(run);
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
