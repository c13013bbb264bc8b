#include "cli/terminal/symbol_messages.h"

#include "cli/terminal/messages.h"
#include "profile/row_reader.h"

#define CAUSE_THRESHOLD_PERCENT 1
#define LEAST_PERCENT_SHOWN 0.1
#define CAUSES_SHOWN 4
#define WARNINGS_SHOWN 3

static void warn_unconfirmed_files(const struct input *input)
{
    const char *first = NULL;
    size_t count = 0;
    vec_foreach (report, &input->reports) {
        if (report->is_unconfirmed && !count++)
            first = report->symbols_from;
    }
    if (count == 1)
        log_message("warning: %s: symbols were read from %s, but perfconv cannot confirm that this "
                    "is the build that ran; to be sure, record with --buildid-mmap",
                    input->name, first);
    else if (count)
        log_message("warning: %s: symbols were read from %s and %zu more (`perfconv info` lists "
                    "them), but perfconv cannot confirm that these are the builds that ran; to be "
                    "sure, record with --buildid-mmap",
                    input->name, first, count - 1);
}

void log_symbol_warnings(const struct profile *profile, const struct input *input)
{
    warn_unconfirmed_files(input);
    size_t count = 0;
    vec_foreach (report, &input->reports) {
        if (report->warning && count++ < WARNINGS_SHOWN)
            log_message("warning: %s: %s", profile_object_path(profile, report->object),
                        report->warning);
    }
    if (count > WARNINGS_SHOWN)
        log_message(
            "warning: %zu more binaries have warnings; `perfconv info --format json` lists them",
            count - WARNINGS_SHOWN);
}

/* Libraries are not checked: few systems have their lines, and few users miss them. */
void warn_missing_lines(const struct options *options, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct object_lines {
        bool has_lines;
        u64 value;
    } *objects = NEW_ARRAY(struct object_lines, profile->objects.count);
    vec_foreach (frame, &profile->frames) {
        u32 object = profile->functions.items[frame->function].object;
        if (object != NO_ID && frame->line)
            objects[object].has_lines = true;
    }
    bool lacks_lines = false;
    for (u32 i = 0; i < profile->objects.count; i++)
        lacks_lines |= profile->objects.items[i].is_program && !objects[i].has_lines;
    struct row_range rows = lacks_lines ? profile_all_rows(profile) : (struct row_range){0};
    profile_foreach_row_in (row, profile, rows, selection->events) {
        const struct location *leaf = profile_leaf(profile, row->key.stack);
        if (leaf->object != NO_ID && !leaf->cause)
            objects[leaf->object].value += selection_value(selection, row->weight);
    }

    u32 worst = NO_ID;
    for (u32 i = 0; i < profile->objects.count; i++) {
        if (profile->objects.items[i].is_program && !objects[i].has_lines &&
            (worst == NO_ID || objects[i].value > objects[worst].value))
            worst = i;
    }
    u64 total = selection_value(selection, selection->total);
    if (worst != NO_ID && percent_of(objects[worst].value, total) > CAUSE_THRESHOLD_PERCENT) {
        const char *remedy =
            profile->inputs.items[profile->objects.items[worst].first_input].format->lines_remedy;
        log_warning(
            options, profile, "%s has no source lines; %s", profile_object_path(profile, worst),
            remedy
                ? remedy
                : "compile it with -g, or give the directory of its debug file with --search DIR");
    }
    free(objects);
}

/*
 * An unnamed frame far up in every stack matters less than an unnamed leaf, so leaves come first.
 */
static void summarize_causes(struct out *out, const struct cause_report *report, const char *whose)
{
    double self = percent_of(report->unnamed_self, report->total);
    double unnamed = percent_of(report->unnamed, report->total);
    double truncated = percent_of(report->truncated, report->total);
    if (self >= LEAST_PERCENT_SHOWN)
        out_printf(out, "%.1f%% of %s profile is in unnamed functions", self, whose);
    if (out->size && unnamed - self >= LEAST_PERCENT_SHOWN)
        out_printf(out, "%s%.1f%% has an unnamed frame somewhere in its stack",
                   truncated >= LEAST_PERCENT_SHOWN ? ", " : ", and ", unnamed);
    else if (!out->size && unnamed >= LEAST_PERCENT_SHOWN)
        out_printf(out, "%.1f%% of %s profile has unnamed callers", unnamed, whose);
    if (truncated >= LEAST_PERCENT_SHOWN)
        out_printf(out, "%s%.1f%% of %s profile has truncated stacks", out->size ? ", and " : "",
                   truncated, out->size ? "the" : whose);
}

void warn_incomplete_stacks(const struct options *options, const struct profile *profile,
                            const struct cause_report *report, bool in_baseline)
{
    if (percent_of(report->abnormal, report->total) <= CAUSE_THRESHOLD_PERCENT ||
        report->shares.items->key.cause == CAUSE_AS_GIVEN)
        return;
    struct out summary = {0};
    summarize_causes(&summary, report, in_baseline ? "the baseline's" : "the");
    log_warning(options, profile, "%s:", out_string(&summary));
    out_deinit(&summary);

    for (size_t i = 0; i < MIN(report->shares.count, CAUSES_SHOWN); i++) {
        const struct cause_share *share = &report->shares.items[i];
        const struct cause_text *text = cause_text(share->key.cause);
        const char *path = profile_object_path(profile, share->key.object);
        if (i && percent_of(share->value, report->total) < LEAST_PERCENT_SHOWN)
            return;
        bool repeats = i && path && share->key.cause == share[-1].key.cause;
        if (repeats)
            log_message("  %5.1f%%  %s: the same cause", percent_of(share->value, report->total),
                        path);
        else
            log_message("  %5.1f%%  %s%s%s; %s", percent_of(share->value, report->total),
                        path ? path : "", path ? ": " : "", text->cause, text->remedy);
    }
    if (report->shares.count > CAUSES_SHOWN)
        log_message("          and %zu more, which `perfconv info` lists",
                    report->shares.count - CAUSES_SHOWN);
}

void log_symbol_searches(const struct profile *profile)
{
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports) {
            if (report->step_count)
                log_message("looked for the symbols of %s:",
                            profile_object_path(profile, report->object));
            for (size_t i = 0; i < report->step_count; i++)
                log_message("  %s: %s", report->steps[i].path, report->steps[i].outcome);
        }
    }
}
