#include "cli/batch/job.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/batch/earlier_outputs.h"
#include "cli/commands/preflight.h"
#include "cli/commands/writing.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/session_log.h"

#include <unistd.h>

struct batch_job {
    const struct batch_context *batch;
    const struct batch_commands *parts;
    const struct batch_input *input;
    text_list paths; /* just that of the input */
    struct manifest *manifest;

    VEC(struct wanted_profile) profiles;
    u32 *profile_of;                 /* by part; NO_ID for a command that loads for itself */
    struct session_log *logs;        /* by part */
    struct earlier_output *earlier;  /* by part */
    size_t kept_count;               /* of earlier outputs that have more names than the new ones */
    struct name_counts report_names; /* of the profiles that a report has loaded for itself */
    struct interner logged_errors;
    enum exit_status status;
};

/* Most errors recur for each format, so a message that was logged before is not repeated. */
static void log_error(struct batch_job *job, const struct error *error)
{
    size_t count = job->logged_errors.entries.count;
    if (intern(&job->logged_errors, error->message) == count) {
        bool names_input = text_starts(error->message, job->input->path);
        log_message("%s%s%s", names_input ? "" : job->input->path, names_input ? "" : ": ",
                    error->message);
    }
    job->status = worse_status(job->status, status_of_error(error));
}

/* Takes over the error, if there is one. */
static void log_and_destroy_error(struct batch_job *job, struct error *error)
{
    if (error)
        log_error(job, error);
    error_destroy(error);
}

static void want_profile(struct batch_job *job, size_t index)
{
    const struct options *part = &job->parts->list.items[index];
    session_log_init(&job->logs[index], part, job->batch->progress);
    job->profile_of[index] = part->command->load_and_write ? NO_ID : job->profiles.count;
    if (!part->command->load_and_write)
        vec_push(&job->profiles, {.spec = &part->spec, .sink = &job->logs[index].sink});
}

static void load(struct batch_job *job)
{
    const struct batch_commands *parts = job->parts;
    job->profile_of = NEW_ARRAY(u32, parts->list.count);
    job->logs = NEW_ARRAY(struct session_log, parts->list.count);
    want_profile(
        job, parts->primary); /* first, so that its sink gets the warnings of a shared profile */
    for (size_t i = 0; i < parts->list.count; i++) {
        if (i != parts->primary)
            want_profile(job, i);
    }

    struct session_log log;
    session_log_init(&log, &job->batch->line->options, job->batch->progress);
    log.is_silent = job->profile_of[parts->primary] == NO_ID; /* it logs its own loading */
    session_load_for_all(&job->batch->session, &log.sink, job->input->path, job->profiles.items,
                         job->profiles.count);
    vec_foreach (wanted, &job->profiles) {
        if (wanted->owns_result)
            manifest_watch_symbols(job->manifest, wanted->profile);
    }
}

static void inspect_own_profile(void *context, const struct profile *profile, bool is_complete)
{
    struct batch_job *job = context;
    manifest_watch_symbols(job->manifest, profile);
    if (is_complete)
        name_counts_add(&job->report_names, profile, !job->batch->line->options.no_inline);
}

/* `profile` is NULL for a command that loads for itself. */
static struct error *render(struct batch_job *job, const struct options *part,
                            const struct profile *profile, struct output *output)
{
    if (!profile && job->profiles.count && path_is_stream(job->input->path))
        return error_create(ERROR_INPUT, job->input->path,
                            "`%s` has to read the input a second time, which a pipe does not "
                            "allow; save the input to a file first",
                            part->command->name);
    struct conversion conversion = {
        .options = part,
        .session = &job->batch->session,
        .progress = job->batch->progress,
        .inputs = &job->paths,
        .output = output,
        .inspect = inspect_own_profile,
        .context = job,
    };
    enum exit_status status = STATUS_DONE;
    struct error *error = profile ? write_profile(&conversion, profile, &status)
                                  : part->command->load_and_write(&conversion, &status);
    job->status = worse_status(job->status, status);
    return error;
}

/* Keeping an output is a failure if it was made with other options than those now given. */
static void keep_earlier_output(struct batch_job *job, const struct earlier_output *earlier,
                                const char *loss)
{
    job->kept_count++;
    log_message("%s%s: %s was not replaced, because it has names for %s and a new output would "
                "not; to replace it, give the recorded binaries with --search DIR, or delete it",
                earlier->had_other_options ? "" : "warning: ", job->input->path, earlier->path,
                loss);
    if (earlier->had_other_options)
        job->status = worse_status(job->status, STATUS_FAILED);
}

static struct error *back_up(const struct batch_job *job, const struct earlier_output *earlier)
{
    char *backup;
    struct error *error = earlier_output_back_up(earlier, &backup);
    if (!error)
        log_message("warning: %s: the earlier output was renamed to %s, because " MANIFEST_FOLDER
                    " has no note of it and it may have names that the new one lacks; delete it if "
                    "you do not need it",
                    job->input->path, backup);
    free(backup);
    return error;
}

/* `draft` is the new output if it has been made already, and otherwise NULL. */
static struct error *replace_output(struct batch_job *job, size_t index,
                                    const struct profile *profile, const struct name_counts *names,
                                    struct out *draft)
{
    const struct options *part = &job->parts->list.items[index];
    const struct earlier_output *earlier = &job->earlier[index];
    struct output output;
    struct error *error = output_open(&output, earlier->path, false);
    if (!error && draft && !earlier->has_note && names->is_of_recording &&
        !earlier_output_equals(earlier, out_span(draft)))
        error = back_up(job, earlier);
    if (!error && draft)
        out_large(output_begin(&output), out_span(draft));
    else if (!error)
        error = render(job, part, profile, &output);
    error = output_close(&output, error);
    if (!error && !part->command->describes)
        log_and_destroy_error(job, earlier_output_note(earlier, job->parts, names));
    return error;
}

/* The new output is made in any case, so that its warnings are printed and --fail-if is judged. */
static struct error *write_unless_worse(struct batch_job *job, size_t index,
                                        const struct profile *profile,
                                        const struct name_counts *names)
{
    const struct earlier_output *earlier = &job->earlier[index];
    /* A report's names are known only once it has been made. */
    bool needs_draft =
        earlier->exists && (!profile || (names->is_of_recording && !earlier->has_note) ||
                            earlier_output_find_loss(earlier, names));
    if (!needs_draft)
        return replace_output(job, index, profile, names, NULL);

    struct output draft = output_in_memory();
    struct error *error = render(job, &job->parts->list.items[index], profile, &draft);
    const char *loss = error ? NULL : earlier_output_find_loss(earlier, names);
    if (loss)
        keep_earlier_output(job, earlier, loss);
    else if (!error)
        error = replace_output(job, index, profile, names, &draft.out);
    out_deinit(&draft.out);
    return error;
}

static struct error *write_output(struct batch_job *job, size_t index,
                                  const struct profile *profile)
{
    const struct options *part = &job->parts->list.items[index];
    const char *path = job->earlier[index].path;
    if (input_list_has_file(&job->batch->input_list, path))
        return error_create(ERROR_USAGE, path,
                            "this output would overwrite an input; write to another directory");
    struct error *error = check_output_is_no_input(part, &job->paths, path);
    error = error_first(error, output_check_chosen_path(path, S_IFREG));
    if (error)
        return error;

    progress_begin_output(job->batch->progress, path);
    struct name_counts names = {0};
    if (profile)
        name_counts_add(&names, profile, part->spec.load.symbols.inlines);
    error = write_unless_worse(job, index, profile, profile ? &names : &job->report_names);
    name_counts_deinit(&names);
    return error;
}

static void write_part(struct batch_job *job, size_t index)
{
    const struct wanted_profile none = {0};
    const struct wanted_profile *target =
        job->profile_of[index] == NO_ID ? &none : &job->profiles.items[job->profile_of[index]];
    const char *path = job->earlier[index].path;
    struct error *error = target->error ? NULL : write_output(job, index, target->profile);
    if (error || target->error) {
        log_error(job, error ? error : target->error);
        if (access(path, F_OK) == 0)
            log_message("  %s is left from an earlier run", path);
    }
    manifest_watch_output(job->manifest, path);
    error_destroy(error);
}

static void run(struct batch_job *job)
{
    vec_push(&job->paths, job->input->path);
    load(job);
    job->earlier = NEW_ARRAY(struct earlier_output, job->parts->list.count);
    for (size_t i = 0; i < job->parts->list.count; i++) {
        earlier_output_init(&job->earlier[i], job->input, &job->parts->list.items[i], job->parts);
        write_part(job, i);
        earlier_output_deinit(&job->earlier[i]);
    }

    free(job->earlier);
    wanted_profiles_deinit(job->profiles.items, job->profiles.count);
    vec_deinit(&job->profiles);
    vec_deinit(&job->paths);
    free(job->profile_of);
    free(job->logs);
}

enum exit_status convert_batch_input(const struct batch_context *batch,
                                     const struct batch_input *input, struct manifest *manifest,
                                     bool *is_all_kept)
{
    struct batch_job job = {.batch = batch,
                            .parts = &batch->line->parts,
                            .input = input,
                            .manifest = manifest,
                            .status = STATUS_DONE};
    log_and_destroy_error(&job, manifest_remove(manifest));
    if (job.status == STATUS_DONE)
        run(&job);
    if (job.status == STATUS_DONE)
        log_and_destroy_error(&job, manifest_write(manifest));

    *is_all_kept = job.kept_count == job.parts->list.count;
    interner_deinit(&job.logged_errors);
    name_counts_deinit(&job.report_names);
    return job.status;
}
