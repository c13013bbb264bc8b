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

struct job {
    const struct batch_input *input;
    const struct roster *roster;
    struct request *batch;
    const struct workshop *workshop;
    struct receipt *receipt;

    VEC(struct load_target) targets; /* one for each profile that is needed */
    u32 *target_of;                  /* by part; NO_ID for a report */
    struct earlier_outputs earlier;
    size_t kept_count; /* of earlier outputs that have more names than the new ones */
    struct interner complaints;
    enum exit_status status;
};

/* Most faults are met once for each format, and are worth saying once. */
static void complain(struct job *job, const struct error *error)
{
    size_t count = job->complaints.entries.count;
    if (intern(&job->complaints, error->message) == count) {
        bool names_input = text_starts(error->message, job->input->path);
        say("%s%s%s", names_input ? "" : job->input->path, names_input ? "" : ": ", error->message);
    }
    job->status = worse_status(job->status, status_of_error(error));
}

/* Takes over the error, if there is one. */
static void complain_and_drop(struct job *job, struct error *error)
{
    if (error)
        complain(job, error);
    error_destroy(error);
}

/* A report has a profile for each job and two for a trace, and loads them itself. */
static bool is_report(const struct request *part)
{
    return part->command == &commands[COMMAND_REPORT];
}

static void add_target(struct job *job, size_t part)
{
    const struct request *parts = job->batch->batch.parts.items;
    job->target_of[part] = NO_ID;
    if (is_report(&parts[part]))
        return;
    for (size_t i = 0; i < part; i++) {
        if (requests_share_profile(&parts[i], &parts[part])) {
            job->target_of[part] = job->target_of[i];
            return;
        }
    }
    struct profile *profile = NEW(struct profile);
    profile_init(profile);
    job->target_of[part] = job->targets.count;
    vec_push(&job->targets, {.profile = profile, .options = &parts[part].load});
}

static void load(struct job *job)
{
    const struct batch_request *batch = &job->batch->batch;
    job->target_of = NEW_ARRAY(u32, batch->parts.count);
    for (int with_branches = 0; with_branches < 2; with_branches++) { /* as loading prefers */
        for (size_t i = 0; i < batch->parts.count; i++) {
            if (!!(batch->parts.items[i].load.details & DETAIL_BRANCHES) == with_branches)
                add_target(job, i);
        }
    }
    if (!job->targets.count)
        return;

    interrupt_begin(job->input->path);
    load_input_for_all(job->targets.items, job->targets.count, job->input->path);
    const struct profile *loaded = NULL;
    vec_foreach (target, &job->targets)
        loaded = loaded || target->error ? loaded : target->profile;
    interrupt_end(loaded ? loaded->inputs.items : NULL);
    if (loaded && !is_report(&batch->parts.items[batch->spokesman]))
        say_about_input(job->batch, loaded, loaded->inputs.items);
}

/* Completes a profile by one of the parts that share it: the spokesman, if that is among them. */
static void complete(struct job *job, u32 id)
{
    const struct batch_request *batch = &job->batch->batch;
    struct load_target *target = &job->targets.items[id];
    const struct request *part = NULL;
    for (size_t i = 0; i < batch->parts.count; i++) {
        if (job->target_of[i] == id && (!part || i == batch->spokesman))
            part = &batch->parts.items[i];
    }
    if (!target->error)
        target->error = complete_profile(job->workshop, target->profile, part);
    receipt_watch_symbols(job->receipt, target->profile);
}

static void unload(struct job *job)
{
    vec_foreach (target, &job->targets) {
        profile_deinit(target->profile);
        free(target->profile);
        error_destroy(target->error);
    }
    vec_deinit(&job->targets);
    free(job->target_of);
}

static void load_and_complete(struct job *job)
{
    for (unsigned reading = 0;; reading++) {
        vec_foreach (part, &job->batch->batch.parts)
            reread_allow(part, reading);
        load(job);
        bool is_stale = false;
        for (u32 i = 0; !is_stale && i < job->targets.count; i++) {
            complete(job, i);
            is_stale = reread_is_needed(job->batch, job->targets.items[i].error);
        }
        if (!is_stale)
            return;
        unload(job);
    }
}

static struct error *write_report(struct job *job, const struct request *part,
                                  struct output *output, enum exit_status *status)
{
    if (job->targets.count && path_is_stream(job->input->path))
        return error_create(ERROR_INPUT, job->input->path,
                            "a report needs a reading of its own, which a pipe cannot give; save "
                            "what the pipe gives first");
    struct report report;
    struct error *error = gather_report(&report, job->workshop, part, job->receipt, status);
    if (!error)
        export_report(output_begin(output), &report);
    report_deinit(&report);
    return error;
}

/* `profile` is NULL for a report. */
static struct error *render(struct job *job, const struct request *part,
                            const struct profile *profile, struct output *output)
{
    enum exit_status status = STATUS_DONE;
    struct error *error = profile ? write_profile(part, profile, output, &status)
                                  : write_report(job, part, output, &status);
    job->status = worse_status(job->status, status);
    return error;
}

/* It counts as a failure if the user has asked for something other than what is there. */
static void keep_earlier_output(struct job *job, const struct earlier_output *earlier,
                                const char *loss)
{
    job->kept_count++;
    say("%s%s: %s is kept as it was, since it has names for %s that a new one would lack; to "
        "replace it, point to the recorded files with --search DIR, or delete it",
        earlier->had_other_options ? "" : "warning: ", job->input->path, earlier->path, loss);
    if (earlier->had_other_options)
        job->status = worse_status(job->status, STATUS_FAILED);
}

/* The new output is made in any case, so that its warnings are said and --fail-if is judged. */
static struct error *write_unless_worse(struct job *job, size_t index,
                                        const struct profile *profile,
                                        const struct name_counts *names)
{
    const struct request *part = &job->batch->batch.parts.items[index];
    const struct earlier_output *earlier = &job->earlier.parts[index];
    /* A report's names are known only once it has been made. */
    bool needs_draft =
        profile ? earlier_output_is_at_risk(&job->earlier, index, names) : earlier->exists;
    struct output draft = output_in_memory();
    struct error *error = needs_draft ? render(job, part, profile, &draft) : NULL;
    const char *loss =
        needs_draft && !error && earlier_output_is_at_risk(&job->earlier, index, names)
            ? earlier_output_find_loss(&job->earlier, index, names, out_span(&draft.out), profile)
            : NULL;
    if (loss) {
        keep_earlier_output(job, earlier, loss);
    } else if (!error) {
        struct output output;
        error = output_open(&output, earlier->path, false);
        if (!error && needs_draft)
            out_large(output_begin(&output), out_span(&draft.out));
        else if (!error)
            error = render(job, part, profile, &output);
        error = output_close(&output, error);
        if (!error && !part->command->describes)
            complain_and_drop(job, earlier_output_note(&job->earlier, index, names));
    }
    out_deinit(&draft.out);
    return error;
}

static struct error *write_output(struct job *job, size_t index, const struct profile *profile)
{
    const struct request *part = &job->batch->batch.parts.items[index];
    const char *path = job->earlier.parts[index].path;
    if (roster_has_file(job->roster, path))
        return error_create(ERROR_USAGE, path,
                            "it is an input too, and would be lost; write to another directory");
    struct error *error = check_output_is_no_input(part, path);
    error = error_first(error, output_check_chosen_path(path, S_IFREG));
    if (error)
        return error;

    progress_begin_output(job->workshop->progress, path);
    struct name_counts names = {0};
    if (profile)
        name_counts_add(&names, profile, part->load.symbols.inlines);
    error = write_unless_worse(job, index, profile, profile ? &names : &job->receipt->report_names);
    name_counts_deinit(&names);
    return error;
}

static void write_part(struct job *job, size_t index)
{
    const struct request *part = &job->batch->batch.parts.items[index];
    const struct load_target none = {0};
    const struct load_target *target =
        is_report(part) ? &none : &job->targets.items[job->target_of[index]];
    const char *path = job->earlier.parts[index].path;
    struct error *error = target->error ? NULL : write_output(job, index, target->profile);
    if (error || target->error) {
        complain(job, error ? error : target->error);
        if (access(path, F_OK) == 0)
            say("  %s is left from an earlier run", path);
    }
    receipt_watch_output(job->receipt, path);
    error_destroy(error);
}

static void run(struct job *job)
{
    char *prefix = mem_printf("%s: ", job->input->path);
    vec_foreach (part, &job->batch->batch.parts) {
        part->inputs.items[0] = job->input->path;
        part->prefix = prefix;
    }
    load_and_complete(job);
    earlier_outputs_init(&job->earlier, job->input, job->batch);
    for (size_t i = 0; i < job->batch->batch.parts.count; i++)
        write_part(job, i);
    earlier_outputs_deinit(&job->earlier);
    free(prefix);
}

enum exit_status convert_batch_input(const struct batch_input *input, const struct roster *roster,
                                     struct request *batch, const struct workshop *workshop,
                                     struct receipt *receipt, bool *is_all_kept)
{
    struct job job = {input, roster, batch, workshop, receipt, .status = STATUS_DONE};
    complain_and_drop(&job, receipt_withdraw(receipt));
    if (job.status == STATUS_DONE)
        run(&job);
    if (job.status == STATUS_DONE)
        complain_and_drop(&job, receipt_write(receipt));

    *is_all_kept = job.kept_count == batch->batch.parts.count;
    unload(&job);
    interner_deinit(&job.complaints);
    return job.status;
}
