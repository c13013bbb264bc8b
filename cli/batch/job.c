#include "cli/batch/job.h"

#include "base/io/file.h"
#include "base/text.h"
#include "cli/batch/earlier_outputs.h"
#include "cli/commands/preflight.h"
#include "cli/commands/report.h"
#include "cli/commands/reread.h"
#include "cli/commands/writing.h"
#include "cli/terminal/input_messages.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"

#include <unistd.h>

struct batch_job {
    const struct batch_input *input;
    const struct input_list *input_list;
    struct request *batch;
    const struct session *session;
    struct manifest *manifest;

    VEC(struct load_target) targets; /* one for each profile that is needed */
    u32 *target_of;                  /* by part; NO_ID for a report */
    struct earlier_outputs earlier;
    size_t kept_count; /* of earlier outputs that have more names than the new ones */
    struct interner complaints;
    enum exit_status status;
};

/* Most faults are met once for each format, and are worth saying once. */
static void complain(struct batch_job *batch_job, const struct error *error)
{
    size_t count = batch_job->complaints.entries.count;
    if (intern(&batch_job->complaints, error->message) == count) {
        bool names_input = text_starts(error->message, batch_job->input->path);
        log_message("%s%s%s", names_input ? "" : batch_job->input->path, names_input ? "" : ": ",
                    error->message);
    }
    batch_job->status = worse_status(batch_job->status, status_of_error(error));
}

/* Takes over the error, if there is one. */
static void complain_and_drop(struct batch_job *batch_job, struct error *error)
{
    if (error)
        complain(batch_job, error);
    error_destroy(error);
}

/* A report has a profile for each job and two for a trace, and loads them itself. */
static bool is_report(const struct request *part)
{
    return part->command == &commands[COMMAND_REPORT];
}

static void add_target(struct batch_job *batch_job, size_t part)
{
    const struct request *parts = batch_job->batch->batch.parts.items;
    batch_job->target_of[part] = NO_ID;
    if (is_report(&parts[part]))
        return;
    for (size_t i = 0; i < part; i++) {
        if (requests_share_profile(&parts[i], &parts[part])) {
            batch_job->target_of[part] = batch_job->target_of[i];
            return;
        }
    }
    struct profile *profile = NEW(struct profile);
    profile_init(profile);
    batch_job->target_of[part] = batch_job->targets.count;
    vec_push(&batch_job->targets, {.profile = profile, .options = &parts[part].load});
}

static void load(struct batch_job *batch_job)
{
    const struct batch_request *batch = &batch_job->batch->batch;
    batch_job->target_of = NEW_ARRAY(u32, batch->parts.count);
    for (int with_branches = 0; with_branches < 2; with_branches++) { /* as loading prefers */
        for (size_t i = 0; i < batch->parts.count; i++) {
            if (!!(batch->parts.items[i].load.details & DETAIL_BRANCHES) == with_branches)
                add_target(batch_job, i);
        }
    }
    if (!batch_job->targets.count)
        return;

    interrupt_begin(batch_job->input->path);
    load_input_for_all(batch_job->targets.items, batch_job->targets.count, batch_job->input->path);
    const struct profile *loaded = NULL;
    vec_foreach (target, &batch_job->targets)
        loaded = loaded || target->error ? loaded : target->profile;
    interrupt_end(loaded ? loaded->inputs.items : NULL);
    if (loaded && !is_report(&batch->parts.items[batch->primary]))
        log_about_input(batch_job->batch, loaded, loaded->inputs.items);
}

/* Completes a profile by one of the parts that share it: the spokesman, if that is among them. */
static void complete(struct batch_job *batch_job, u32 id)
{
    const struct batch_request *batch = &batch_job->batch->batch;
    struct load_target *target = &batch_job->targets.items[id];
    const struct request *part = NULL;
    for (size_t i = 0; i < batch->parts.count; i++) {
        if (batch_job->target_of[i] == id && (!part || i == batch->primary))
            part = &batch->parts.items[i];
    }
    if (!target->error)
        target->error = complete_profile(batch_job->session, target->profile, part);
    manifest_watch_symbols(batch_job->manifest, target->profile);
}

static void unload(struct batch_job *batch_job)
{
    vec_foreach (target, &batch_job->targets) {
        profile_deinit(target->profile);
        free(target->profile);
        error_destroy(target->error);
    }
    vec_deinit(&batch_job->targets);
    free(batch_job->target_of);
}

static void load_and_complete(struct batch_job *batch_job)
{
    for (unsigned reading = 0;; reading++) {
        vec_foreach (part, &batch_job->batch->batch.parts)
            reread_allow(part, reading);
        load(batch_job);
        bool is_stale = false;
        for (u32 i = 0; !is_stale && i < batch_job->targets.count; i++) {
            complete(batch_job, i);
            is_stale = reread_is_needed(batch_job->batch, batch_job->targets.items[i].error);
        }
        if (!is_stale)
            return;
        unload(batch_job);
    }
}

static struct error *write_report(struct batch_job *batch_job, const struct request *part,
                                  struct output *output, enum exit_status *status)
{
    if (batch_job->targets.count && path_is_stream(batch_job->input->path))
        return error_create(ERROR_INPUT, batch_job->input->path,
                            "a report needs a reading of its own, which a pipe cannot give; save "
                            "what the pipe gives first");
    struct report report;
    struct error *error =
        gather_report(&report, batch_job->session, part, batch_job->manifest, status);
    if (!error)
        export_report(output_begin(output), &report);
    report_deinit(&report);
    return error;
}

/* `profile` is NULL for a report. */
static struct error *render(struct batch_job *batch_job, const struct request *part,
                            const struct profile *profile, struct output *output)
{
    enum exit_status status = STATUS_DONE;
    struct error *error = profile ? write_profile(part, profile, output, &status)
                                  : write_report(batch_job, part, output, &status);
    batch_job->status = worse_status(batch_job->status, status);
    return error;
}

/* It counts as a failure if the user has asked for something other than what is there. */
static void keep_earlier_output(struct batch_job *batch_job, const struct earlier_output *earlier,
                                const char *loss)
{
    batch_job->kept_count++;
    log_message(
        "%s%s: %s is kept as it was, since it has names for %s that a new one would lack; to "
        "replace it, point to the recorded files with --search DIR, or delete it",
        earlier->had_other_options ? "" : "warning: ", batch_job->input->path, earlier->path, loss);
    if (earlier->had_other_options)
        batch_job->status = worse_status(batch_job->status, STATUS_FAILED);
}

/* The new output is made in any case, so that its warnings are said and --fail-if is judged. */
static struct error *write_unless_worse(struct batch_job *batch_job, size_t index,
                                        const struct profile *profile,
                                        const struct name_counts *names)
{
    const struct request *part = &batch_job->batch->batch.parts.items[index];
    const struct earlier_output *earlier = &batch_job->earlier.parts[index];
    /* A report's names are known only once it has been made. */
    bool needs_draft =
        profile ? earlier_output_is_at_risk(&batch_job->earlier, index, names) : earlier->exists;
    struct output draft = output_in_memory();
    struct error *error = needs_draft ? render(batch_job, part, profile, &draft) : NULL;
    const char *loss =
        needs_draft && !error && earlier_output_is_at_risk(&batch_job->earlier, index, names)
            ? earlier_output_find_loss(&batch_job->earlier, index, names, out_span(&draft.out),
                                       profile)
            : NULL;
    if (loss) {
        keep_earlier_output(batch_job, earlier, loss);
    } else if (!error) {
        struct output output;
        error = output_open(&output, earlier->path, false);
        if (!error && needs_draft)
            out_large(output_begin(&output), out_span(&draft.out));
        else if (!error)
            error = render(batch_job, part, profile, &output);
        error = output_close(&output, error);
        if (!error && !part->command->describes)
            complain_and_drop(batch_job, earlier_output_note(&batch_job->earlier, index, names));
    }
    out_deinit(&draft.out);
    return error;
}

static struct error *write_output(struct batch_job *batch_job, size_t index,
                                  const struct profile *profile)
{
    const struct request *part = &batch_job->batch->batch.parts.items[index];
    const char *path = batch_job->earlier.parts[index].path;
    if (input_list_has_file(batch_job->input_list, path))
        return error_create(ERROR_USAGE, path,
                            "it is an input too, and would be lost; write to another directory");
    struct error *error = check_output_is_no_input(part, path);
    error = error_first(error, output_check_chosen_path(path, S_IFREG));
    if (error)
        return error;

    progress_begin_output(batch_job->session->progress, path);
    struct name_counts names = {0};
    if (profile)
        name_counts_add(&names, profile, part->load.symbols.inlines);
    error = write_unless_worse(batch_job, index, profile,
                               profile ? &names : &batch_job->manifest->report_names);
    name_counts_deinit(&names);
    return error;
}

static void write_part(struct batch_job *batch_job, size_t index)
{
    const struct request *part = &batch_job->batch->batch.parts.items[index];
    const struct load_target none = {0};
    const struct load_target *target =
        is_report(part) ? &none : &batch_job->targets.items[batch_job->target_of[index]];
    const char *path = batch_job->earlier.parts[index].path;
    struct error *error = target->error ? NULL : write_output(batch_job, index, target->profile);
    if (error || target->error) {
        complain(batch_job, error ? error : target->error);
        if (access(path, F_OK) == 0)
            log_message("  %s is left from an earlier run", path);
    }
    manifest_watch_output(batch_job->manifest, path);
    error_destroy(error);
}

static void run(struct batch_job *batch_job)
{
    char *prefix = mem_printf("%s: ", batch_job->input->path);
    vec_foreach (part, &batch_job->batch->batch.parts) {
        part->inputs.items[0] = batch_job->input->path;
        part->prefix = prefix;
    }
    load_and_complete(batch_job);
    earlier_outputs_init(&batch_job->earlier, batch_job->input, batch_job->batch);
    for (size_t i = 0; i < batch_job->batch->batch.parts.count; i++)
        write_part(batch_job, i);
    earlier_outputs_deinit(&batch_job->earlier);
    free(prefix);
}

enum exit_status convert_batch_input(const struct batch_input *input,
                                     const struct input_list *input_list, struct request *batch,
                                     const struct session *session, struct manifest *manifest,
                                     bool *is_all_kept)
{
    struct batch_job batch_job = {input,   input_list, batch,
                                  session, manifest,   .status = STATUS_DONE};
    complain_and_drop(&batch_job, manifest_withdraw(manifest));
    if (batch_job.status == STATUS_DONE)
        run(&batch_job);
    if (batch_job.status == STATUS_DONE)
        complain_and_drop(&batch_job, manifest_write(manifest));

    *is_all_kept = batch_job.kept_count == batch->batch.parts.count;
    unload(&batch_job);
    interner_deinit(&batch_job.complaints);
    return batch_job.status;
}
