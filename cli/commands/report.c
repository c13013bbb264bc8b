#include "cli/commands/report.h"

#include "base/text.h"
#include "cli/commands/writing.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/session_log.h"
#include "load/categorize.h"
#include "load/code/list_heaviest.h"

/* The most source text for each job. A file that several jobs share is stored once. */
#define SOURCE_LIMIT (16 * MIB)

/* The most functions of each job whose instructions are all included. */
#define LISTED_FUNCTION_LIMIT 100

struct report_job {
    struct profile profile;
    struct trace_profile traced_code;
    struct report *report;
    struct kept_code kept_code; /* of the profile that has the addresses */
    struct code_listing listing;
};

static void plan_traced_code(struct trace_profile *code, const struct transforms *transforms,
                             size_t limit)
{
    report_plan_traced_code(&code->plan);
    transforms_plan(transforms, &code->plan);
    code->timed_instruction_limit = limit / COST_OF_A_TIMED_INSTRUCTION + 1;
    /* Filters need every stack, however many there are. */
    code->stack_limit =
        transforms_have_filters(transforms) ? SIZE_MAX : limit / COST_OF_A_TRACED_STACK + 1;
}

static void warn_source_files(const struct options *options, const struct profile *profile)
{
    size_t missing = 0, newer = 0;
    const struct source_text *first_missing = NULL;
    vec_foreach (source, &profile->sources) {
        newer += source->is_newer;
        if (source->fault && !missing++)
            first_missing = source;
    }
    if (!profile->sources.count)
        log_warning(
            options, profile,
            "there is no source to embed, because no frame has a source file; compile with -g");
    if (first_missing)
        log_warning(options, profile,
                    "%zu of %zu source files are left out, such as %s: %s; if they have moved, use "
                    "--source-map FROM=TO",
                    missing, profile->sources.count, profile_text(profile, first_missing->file),
                    first_missing->fault);
    if (newer)
        log_warning(options, profile,
                    "%zu of the source files may have changed since the recording; the report "
                    "marks each of them",
                    newer);
}

static void list_functions(struct report_job *job, const struct conversion *conversion)
{
    struct profile *traced = &job->traced_code.profile;
    struct profile *profile = traced->inputs.count ? traced : &job->profile;
    list_heaviest_code(
        &job->listing, profile, &job->kept_code,
        (struct listing_limits){.functions = LISTED_FUNCTION_LIMIT,
                                .instructions = job->report->limit / COST_OF_AN_INSTRUCTION});
    rename_listed_code(&job->listing, profile, &conversion->options->spec.transforms.renaming);
    if (profile == &job->profile)
        categorize(profile, conversion->session->categories);
}

static struct error *add_to_report(const struct export_args *args, void *context)
{
    struct report_job *job = context;
    const struct profile *code = &job->traced_code.profile;
    report_add_job(job->report, args->selection, code->inputs.count ? code : NULL,
                   args->options->exporter.embeds_source ? &job->listing : NULL);
    return NULL;
}

/* Makes `status` worse if this job's is. */
static struct error *add_job(struct report *report, const struct conversion *conversion,
                             const char *path, enum exit_status *status)
{
    const struct options *options = conversion->options;
    struct report_job job = {.report = report};
    plan_traced_code(&job.traced_code, &options->spec.transforms, report->limit);
    struct profile_spec spec = options->spec;
    spec.load.thinned_timeline_limit = report->limit / COST_OF_A_THINNED_STEP + 1;
    /* The whole code of a function gives away as much of a program as its source does. */
    if (options->exporter.embeds_source) {
        spec.load.kept_code = &job.kept_code;
        job.traced_code.plan.frames.lines = true;
    }
    struct session_log log;
    session_log_init(&log, options, conversion->progress);
    struct error *error = session_load_with_trace(conversion->session, &spec, &log.sink, path,
                                                  &job.profile, &job.traced_code);
    if (!error && options->exporter.embeds_source) {
        attach_sources(&job.profile, &options->exporter.source_map, SOURCE_LIMIT);
        if (!options->log.quiet)
            warn_source_files(options, &job.profile);
        list_functions(&job, conversion);
    }
    if (options->exporter.embeds_source)
        error = error_first(error, kept_code_close(&job.kept_code));
    enum exit_status own = STATUS_DONE;
    if (!error)
        error = use_profile(conversion, &job.profile, add_to_report, &job, &own);
    *status = worse_status(*status, own);
    if (conversion->inspect)
        conversion->inspect(conversion->context, &job.profile, !error);

    code_listing_deinit(&job.listing);
    profile_deinit(&job.profile);
    profile_deinit(&job.traced_code.profile);
    return error;
}

/*
 * The position of `base` among the inputs. It is their count if `base` is not among them, and 0 if
 * `base` is NULL.
 */
static size_t find_reference(const text_list *inputs, const char *base)
{
    size_t position = 0;
    while (base && position < inputs->count && !text_equal(inputs->items[position], base))
        position++;
    return position;
}

struct error *write_report(const struct conversion *conversion, enum exit_status *status)
{
    const struct options *options = conversion->options;
    const text_list *inputs = conversion->inputs;
    const char *base = options->bases.count ? options->bases.items[0] : NULL;
    size_t reference = find_reference(inputs, base);
    bool is_base_apart = base && reference == inputs->count;
    size_t limit =
        options->exporter.report_limit ? options->exporter.report_limit : DEFAULT_REPORT_LIMIT;
    struct report report = {
        .title = options->exporter.flamegraph.title,
        .limit = MAX(limit / MAX(inputs->count + is_base_apart, 1), 1),
        .reference = is_base_apart ? 0 : reference,
        .hides_frames = pattern_is_given(&options->spec.transforms.filters[FILTER_HIDE]) ||
                        pattern_is_given(&options->spec.transforms.filters[FILTER_SHOW]),
        .has_window = filter_has_time(&options->spec.load.filter),
        .pool = conversion->session->pool,
    };
    *status = STATUS_DONE;

    bool is_in_batch = conversion->inspect != NULL; /* a batch moves the progress bar itself */
    struct error *error = NULL;
    if (is_base_apart) {
        progress_begin_baseline(conversion->progress, base);
        error = add_job(&report, conversion, base, status);
    }
    for (size_t i = 0; !error && i < inputs->count; i++) {
        if (!is_in_batch)
            progress_begin_input(conversion->progress, i, inputs->items[i]);
        error = add_job(&report, conversion, inputs->items[i], status);
    }
    if (!is_in_batch)
        show_progress_of_output(conversion);
    if (!error)
        export_report(output_begin(conversion->output), &report);
    report_deinit(&report);
    return error;
}
