#include "cli/report.h"

#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/writing.h"

/* For each job. A text that several have is in the report once. */
#define SOURCE_LIMIT (16 * MIB)

struct job {
    struct request request; /* a shallow copy */
    struct profile profile, traced_code;
    struct report *report;
};

static struct error *load_job(struct job *job, const struct workshop *workshop, const char *path)
{
    const struct request *request = &job->request;
    bool needs_stacks = transforms_have_filters(&request->transforms);
    struct load_options for_code = request->load;
    for_code.details = REPORT_TRACED_CODE_DETAILS | (needs_stacks ? 0 : DETAIL_NO_CALLERS);

    interrupt_begin(path);
    struct error *error =
        load_input_and_trace(&job->profile, path, &request->load,
                             &(struct load_target){&job->traced_code, .options = &for_code});
    interrupt_end(error ? NULL : job->profile.inputs.items);
    if (error)
        return error;
    say_about_input(request, &job->profile, job->profile.inputs.items);
    error = complete_profile(workshop, &job->profile, request);
    unsigned matched;
    if (!error && job->traced_code.inputs.count)
        error = transform_profile(&job->traced_code, &request->transforms, &matched);
    return error;
}

static void say_about_sources(const struct request *request, const struct profile *profile)
{
    size_t missing = 0, newer = 0;
    const struct source_text *first_missing = NULL;
    vec_foreach (source, &profile->sources) {
        newer += source->is_newer;
        if (source->fault && !missing++)
            first_missing = source;
    }
    if (!profile->sources.count)
        say("warning: %sno frame names a source file; build with -g", request->prefix);
    if (first_missing)
        say("warning: %s%zu of %zu source files are left out, such as %s: %s; --source-map FROM=TO "
            "says where to look",
            request->prefix, missing, profile->sources.count,
            profile_text(profile, first_missing->file), first_missing->fault);
    if (newer)
        say("warning: %s%zu of the source files may have changed since the recording, as the "
            "report says beside each",
            request->prefix, newer);
}

static struct error *add_to_report(const struct assignment *assignment, void *context)
{
    struct job *job = context;
    report_add_job(job->report, assignment->selection,
                   job->traced_code.inputs.count ? &job->traced_code : NULL);
    return NULL;
}

static struct error *gather_job(struct job *job, const struct workshop *workshop, const char *path,
                                enum exit_status *status)
{
    const struct request *request = &job->request;
    profile_init(&job->profile);
    profile_init(&job->traced_code);
    struct error *error = load_job(job, workshop, path);
    if (!error && request->embeds_source) {
        attach_sources(&job->profile, &request->source_map, SOURCE_LIMIT);
        if (!request->quiet)
            say_about_sources(request, &job->profile);
    }
    if (!error)
        error = use_profile(request, &job->profile, add_to_report, job, status);
    profile_deinit(&job->profile);
    profile_deinit(&job->traced_code);
    return error;
}

struct error *gather_report(struct report *report, struct workshop *workshop,
                            const struct request *request, enum exit_status *status)
{
    VEC(const char *) paths = {0};
    const char *base = request->bases.count ? request->bases.items[0] : request->inputs.items[0];
    size_t reference = 0;
    while (reference < request->inputs.count && !text_equal(request->inputs.items[reference], base))
        reference++;
    if (reference == request->inputs.count) {
        vec_push(&paths, base);
        reference = 0;
    }
    vec_foreach (input, &request->inputs)
        vec_push(&paths, *input);

    size_t limit = request->report_limit ? request->report_limit : USUAL_REPORT_LIMIT;
    *report = (struct report){request->flamegraph.title, MAX(limit / paths.count, 1), reference,
                              .pool = workshop->pool};
    struct error *error = NULL;
    *status = STATUS_DONE;
    for (size_t i = 0; !error && i < paths.count; i++) {
        char *prefix = mem_printf("%s: ", paths.items[i]);
        struct job job = {.request = *request, .report = report};
        job.request.bases.count = 0;
        job.request.prefix = paths.count > 1 ? prefix : "";
        if (i + request->inputs.count < paths.count)
            progress_begin_baseline(workshop->progress, base);
        else
            progress_begin_input(workshop->progress, i + request->inputs.count - paths.count,
                                 paths.items[i]);
        enum exit_status own = STATUS_DONE;
        error = gather_job(&job, workshop, paths.items[i], &own);
        *status = worse_status(*status, own);
        free(prefix);
    }
    vec_deinit(&paths);
    return error;
}
