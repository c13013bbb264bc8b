#include "cli/commands/report.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/commands/reread.h"
#include "cli/commands/writing.h"
#include "cli/terminal/input_messages.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"

/* For each job. A text that several have is in the report once. */
#define SOURCE_LIMIT (16 * MIB)

struct job {
    struct request request; /* a shallow copy */
    struct profile profile, traced_code;
    struct report *report;
};

/* Filters need every stack, however many there are. */
static struct load_options options_for_code(const struct request *request, size_t limit)
{
    bool has_filters = transforms_have_filters(&request->transforms);
    struct load_options options = request->load;
    options.details = REPORT_TRACED_CODE_DETAILS | transforms_details(&request->transforms);
    options.symbols.lines = options.details & DETAIL_LINES;
    options.trace_limits = (struct trace_limits){
        .timed_instructions = limit / COST_OF_A_TIMED_INSTRUCTION + 1,
        .stacks = has_filters ? 0 : limit / COST_OF_A_TRACED_STACK + 1,
    };
    return options;
}

static struct error *load_job(struct job *job, const struct session *session, const char *path)
{
    const struct request *request = &job->request;
    struct load_options for_code = options_for_code(request, job->report->limit);
    interrupt_begin(path);
    struct error *error =
        load_input_and_trace(&job->profile, path, &request->load,
                             &(struct load_target){&job->traced_code, .options = &for_code});
    interrupt_end(error ? NULL : job->profile.inputs.items);
    if (error)
        return error;
    if (!request->is_silent)
        log_about_input(request, &job->profile, job->profile.inputs.items);
    error = complete_profile(session, &job->profile, request);
    struct transforms of_code = request->transforms;
    of_code.collapses_recursion = false; /* it would change no instruction's count */
    unsigned matched;
    if (!error && job->traced_code.inputs.count)
        error = transform_profile(&job->traced_code, &of_code, &matched);
    return error;
}

static struct error *load_settled_job(struct job *job, const struct session *session,
                                      const char *path)
{
    for (unsigned reading = 0;; reading++) {
        profile_init(&job->profile);
        profile_init(&job->traced_code);
        reread_allow(&job->request, reading);
        job->request.load.may_read_again &= !path_is_stream(path); /* as a baseline may be */
        struct error *error = load_job(job, session, path);
        if (!reread_is_needed(&job->request, error))
            return error;
        error_destroy(error);
        profile_deinit(&job->profile);
        profile_deinit(&job->traced_code);
    }
}

static void log_about_sources(const struct request *request, const struct profile *profile)
{
    size_t missing = 0, newer = 0;
    const struct source_text *first_missing = NULL;
    vec_foreach (source, &profile->sources) {
        newer += source->is_newer;
        if (source->fault && !missing++)
            first_missing = source;
    }
    if (!profile->sources.count)
        log_message("warning: %sno frame names a source file; build with -g", request->prefix);
    if (first_missing)
        log_message(
            "warning: %s%zu of %zu source files are left out, such as %s: %s; --source-map FROM=TO "
            "says where to look",
            request->prefix, missing, profile->sources.count,
            profile_text(profile, first_missing->file), first_missing->fault);
    if (newer)
        log_message(
            "warning: %s%zu of the source files may have changed since the recording, as the "
            "report says beside each",
            request->prefix, newer);
}

static struct error *add_to_report(const struct export_args *export_args, void *context)
{
    struct job *job = context;
    report_add_job(job->report, export_args->selection,
                   job->traced_code.inputs.count ? &job->traced_code : NULL);
    return NULL;
}

/* Makes `status` worse if this job's is. */
static struct error *gather_job(struct report *report, const struct session *session,
                                const struct request *request, const char *path,
                                struct manifest *manifest, enum exit_status *status)
{
    char *prefix = mem_printf("%s: ", path);
    struct job job = {.request = *request, .report = report};
    job.request.prefix =
        request->inputs.count + request->bases.count > 1 ? prefix : request->prefix;
    job.request.bases.count = 0;

    struct error *error = load_settled_job(&job, session, path);
    if (!error && request->embeds_source) {
        attach_sources(&job.profile, &request->source_map, SOURCE_LIMIT);
        if (!request->quiet)
            log_about_sources(&job.request, &job.profile);
    }
    enum exit_status own = STATUS_DONE;
    if (!error)
        error = use_profile(&job.request, &job.profile, add_to_report, &job, &own);
    *status = worse_status(*status, own);
    if (manifest)
        manifest_watch_symbols(manifest, &job.profile);
    if (manifest && !error)
        name_counts_add(&manifest->report_names, &job.profile, request->load.symbols.inlines);

    profile_deinit(&job.profile);
    profile_deinit(&job.traced_code);
    free(prefix);
    return error;
}

/* The place among the inputs of the one that --base names, or 0, or else their number. */
static size_t find_reference(const struct request *request)
{
    size_t place = 0;
    while (request->bases.count && place < request->inputs.count &&
           !text_equal(request->inputs.items[place], request->bases.items[0]))
        place++;
    return place;
}

struct error *gather_report(struct report *report, const struct session *session,
                            const struct request *request, struct manifest *manifest,
                            enum exit_status *status)
{
    size_t reference = find_reference(request), count = request->inputs.count;
    bool is_base_apart = request->bases.count && reference == count;
    size_t limit = request->report_limit ? request->report_limit : USUAL_REPORT_LIMIT;
    *report =
        (struct report){.title = request->flamegraph.title,
                        .limit = MAX(limit / MAX(count + is_base_apart, 1), 1),
                        .reference = is_base_apart ? 0 : reference,
                        .hides_frames = pattern_is_given(&request->transforms.filters[FILTER_HIDE]),
                        .pool = session->pool};
    *status = STATUS_DONE;

    struct error *error = NULL;
    if (is_base_apart) {
        progress_begin_baseline(session->progress, request->bases.items[0]);
        error = gather_job(report, session, request, request->bases.items[0], manifest, status);
    }
    for (size_t i = 0; !error && i < count; i++) {
        if (!manifest) /* a batch counts its own inputs */
            progress_begin_input(session->progress, i, request->inputs.items[i]);
        error = gather_job(report, session, request, request->inputs.items[i], manifest, status);
    }
    return error;
}
