#include "cli/messages.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/status_line.h"
#include "cli/trace_messages.h"

#include <math.h>
#include <unistd.h>

#define GAP_THRESHOLD_PERCENT 1
#define LEAST_PERCENT_SHOWN 0.1
#define GAPS_SHOWN 4
#define CAVEATS_SHOWN 3
#define NOTABLE_SCALE 1.2

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = mem_vprintf(format, arguments);
    va_end(arguments);

    struct out line = {0};
    out_text(&line,
             message[0] == ' ' ? "" : "perfconv: "); /* an indented line continues the last */
    text_escape(&line, message, NULL);
    out_char(&line, '\n');
    status_line_replace(STDERR_FILENO, line.bytes, line.size);
    out_deinit(&line);
    free(message);
}

static void say_about_damage(const struct input_damage *damage)
{
    if (damage->line)
        say("%s: line %" PRIu64 " is left out: %s", damage->file, damage->line, damage->cause);
    else if (damage->stopped)
        say("%s: %s; stopped at offset %" PRIu64 " with %" PRIu64
            " bytes left, and used all before "
            "it; for the rest, copy or record it again",
            damage->file, damage->cause, damage->offset, damage->skipped);
    else if (damage->skipped)
        say("%s: %s; skipped %" PRIu64 " bytes at offset %" PRIu64 ", and used the rest",
            damage->file, damage->cause, damage->skipped, damage->offset);
    else if (damage->offset)
        say("%s: %s; stopped at offset %" PRIu64 " with 0 bytes left; copy it again", damage->file,
            damage->cause, damage->offset);
    else
        say("%s: %s; copy the whole directory again", damage->file, damage->cause);
}

static void say_about_caveats(const struct profile *profile, const struct input *input)
{
    size_t count = 0;
    vec_foreach (report, &input->reports) {
        if (report->caveat && count++ < CAVEATS_SHOWN)
            say("warning: %s: %s", profile_object_path(profile, report->object), report->caveat);
    }
    if (count > CAVEATS_SHOWN)
        say("warning: %zu more objects have such flaws; `perfconv info --format json` lists them",
            count - CAVEATS_SHOWN);
}

static void say_about_trace(const struct input *input)
{
    char *word = text_shell_word(access(input->name, F_OK) == 0 ? input->name : "SAVED.data");
    say("warning: %s: its %s trace is not decoded; turn it into samples with `perf inject "
        "--itrace=i1000ig --strip -i %s -o samples.data`",
        input->name, input->aux_kind, word);
    free(word);
}

void say_about_input(const struct request *request, const struct profile *profile,
                     const struct input *input)
{
    vec_foreach (damage, &input->damage)
        say_about_damage(damage);
    if (input->unlisted_damage)
        say("%s: and %" PRIu64 " more such faults", input->name, input->unlisted_damage);
    /* Where the trace is all there is, this is the remedy for the error that follows. */
    if (input->trace.is_present)
        say_about_decoding(request, input);
    else if (input->aux_kind && (!request->quiet || !input->samples))
        say_about_trace(input);
    if (request->quiet)
        return;

    if (input->lost && !request->command->describes)
        say("warning: %s: %" PRIu64 " samples (%.1f%%) were lost; record with a larger buffer (-m) "
            "or a lower frequency (-F)",
            input->name, input->lost,
            percent_of(input->lost, add_saturating(input->lost, input->samples)));
    if (input->maps_incomplete)
        say("warning: %s: perf gave up reading the mappings of a process, so frames may be "
            "unknown; raise --proc-map-timeout",
            input->name);
    if (input->has_timeless_totals && filter_has_time(&request->load.filter))
        say("warning: %s: its off-CPU totals have no times, so --time leaves them out",
            input->name);
    if (input->unused_statistic)
        say("%s: its statistics and formulas, such as %s, are left out, since they do not add up "
            "along a stack",
            input->name, input->unused_statistic);
    if (input->two_counts_assumed)
        say("%s: every line ends in two numbers, so they are read as before and after; if the "
            "first belongs to the name, use --counts 1",
            input->name);
    say_about_caveats(profile, input);
}

void say_about_idle_filters(const struct request *request, unsigned matched)
{
    static const char *const names[FILTER_COUNT] = {
        [FILTER_FOCUS] = "focus", [FILTER_IGNORE] = "ignore", [FILTER_HIDE] = "hide"};
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (pattern_is_given(&request->transforms.filters[i]) && !(matched & BIT(i)))
            say("warning: %s--%s matches no function, source file or object; `perfconv stats --by "
                "function,file,object` lists them",
                request->prefix, names[i]);
    }
}

void say_about_events(const struct request *request, const struct selection *selection)
{
    struct out others = {0};
    selection_write_others(selection, &others);
    if (others.size)
        say("%sshowing %s; --event can also choose %s", request->prefix, selection->name,
            out_string(&others));
    out_deinit(&others);
}

void say_about_left_out_inputs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    vec_foreach (input, &profile->inputs) {
        if (!input->events.count || !selection_leaves_out(selection, input))
            continue;
        const struct event_key *other = &profile->events.items[input->events.items[0]].key;
        say("warning: %s is left out: it has %s (%s), and only events of one name and unit are "
            "merged",
            input->name, profile_text(profile, other->name), profile_text(profile, other->unit));
    }
}

void say_about_unused_inputs(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    bool *used = NEW_ARRAY(bool, profile->inputs.count);
    vec_foreach (row, &profile->rows) {
        used[profile->contexts.items[row->key.context].input] |=
            selection_has(selection, &row->key) ||
            (selection->baseline && selection_has(selection->baseline, &row->key));
    }
    for (size_t i = 0; i < profile->inputs.count; i++) {
        const struct input *input = &profile->inputs.items[i];
        if (!used[i] && !(input->events.count && selection_leaves_out(selection, input)))
            say("warning: %s adds no samples", input->name);
    }
    free(used);
}

void say_about_scale(const struct request *request, const struct selection *selection)
{
    if (!selection->baseline)
        return;
    size_t runs = selection->run_count, baseline_runs = selection->baseline->run_count;
    if (selection_evens_runs(selection))
        say("%sthe baseline is scaled by %zu/%zu, as each file is taken for one run; if they are "
            "parts of one, merge them first with `perfconv pprof`",
            request->prefix, runs, baseline_runs);
    if (request->normalizes && !selection->normalizes)
        say("warning: %s--normalize does nothing, since one side is empty", request->prefix);

    double change =
        selection_scale(selection) * (double)MAX(baseline_runs, 1) / (double)MAX(runs, 1);
    if (selection->normalizes && (change > NOTABLE_SCALE || change < 1 / NOTABLE_SCALE))
        say("warning: %sthe whole %s by %.0f%%%s, which --normalize hides; compare without it too",
            request->prefix, change > 1 ? "grew" : "shrank", 100 * fabs(change - 1),
            runs == baseline_runs ? "" : " for each run");
}

struct error *name_the_filters(const struct request *request, struct error *error)
{
    const struct filter *filter = &request->load.filter;
    const struct pattern *patterns = request->transforms.filters;
    const struct {
        bool is_given;
        const char *name;
    } filters[] = {
        {filter->pids.count > 0, "pids"},
        {filter->tids.count > 0, "tids"},
        {filter->comms.count > 0, "comms"},
        {filter->cpus.count > 0, "cpus"},
        {filter_has_time(filter), "time"},
        {pattern_is_given(&patterns[FILTER_FOCUS]), "focus"},
        {pattern_is_given(&patterns[FILTER_IGNORE]), "ignore"},
        {pattern_is_given(&patterns[FILTER_HIDE]), "hide"},
    };
    struct out names = {0};
    for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
        if (filters[i].is_given)
            out_printf(&names, "%s--%s", names.size ? ", " : ": ", filters[i].name);
    }
    struct error *fuller =
        error_create(error->kind, NULL, "%s%s; %s", error->message, out_string(&names),
                     transforms_have_filters(&request->transforms)
                         ? "`perfconv stats` lists the functions"
                         : "`perfconv info` lists the processes and the duration");
    out_deinit(&names);
    error_destroy(error);
    return fuller;
}

void say_about_roots(const struct request *request, const struct selection *selection)
{
    if (selection->baseline && selection->baseline->in_baseline &&
        !weight_is_zero(selection->total) && !weight_is_zero(selection->baseline->total) &&
        !call_tree_shares_roots(selection->profile, &request->labels))
        say("warning: %sno stack matches one of the baseline's, since their threads or roots have "
            "other names; use --root none or --root pool",
            request->prefix);
}

void say_about_missing_stacks(const struct request *request, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    if (event->stack_kind && text_equal(event->stack_kind, "none") && !event->has_branch_stacks)
        say("warning: %s%s was recorded without stacks, so no function has a caller; record with "
            "-g or --call-graph dwarf",
            request->prefix, selection->name);
}

/* Libraries are left out of it: few systems have their lines, and few users miss them. */
void say_about_missing_lines(const struct request *request, const struct selection *selection)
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
    vec_foreach (row, &profile->rows) {
        const struct location *leaf = profile_leaf(profile, row->key.stack);
        if (leaf->object != NO_ID && !leaf->gap && selection_has(selection, &row->key))
            objects[leaf->object].value += selection_value(selection, row->weight);
    }

    u32 worst = NO_ID;
    for (u32 i = 0; i < profile->objects.count; i++) {
        if (profile->objects.items[i].is_program && !objects[i].has_lines &&
            (worst == NO_ID || objects[i].value > objects[worst].value))
            worst = i;
    }
    u64 total = selection_value(selection, selection->total);
    if (worst != NO_ID && percent_of(objects[worst].value, total) > GAP_THRESHOLD_PERCENT)
        say("warning: %s%s has no source lines; build it with -g, or point to its debug file with "
            "--search DIR",
            request->prefix, profile_object_path(profile, worst));
    free(objects);
}

void say_about_gaps(const struct request *request, const struct profile *profile,
                    const struct gap_report *report, bool in_baseline)
{
    if (percent_of(report->affected, report->total) <= GAP_THRESHOLD_PERCENT ||
        report->shares.items->key.gap == GAP_AS_GIVEN)
        return;
    double unnamed = percent_of(report->unnamed, report->total),
           truncated = percent_of(report->truncated, report->total);
    const char *weight = in_baseline ? "the baseline's weight" : "the weight";
    if (MIN(unnamed, truncated) >= LEAST_PERCENT_SHOWN)
        say("warning: %s%.1f%% of %s has frames without names, and %.1f%% has truncated "
            "stacks:",
            request->prefix, unnamed, weight, truncated);
    else
        say("warning: %s%.1f%% of %s has %s:", request->prefix, MAX(unnamed, truncated), weight,
            unnamed > truncated ? "frames without names" : "truncated stacks");

    for (size_t i = 0; i < MIN(report->shares.count, GAPS_SHOWN); i++) {
        const struct gap_share *share = &report->shares.items[i];
        const struct gap_text *text = gap_text(share->key.gap);
        const char *path = profile_object_path(profile, share->key.object);
        if (i && percent_of(share->value, report->total) < LEAST_PERCENT_SHOWN)
            return;
        bool repeats = i && path && share->key.gap == share[-1].key.gap;
        if (repeats)
            say("  %5.1f%%  %s: likewise", percent_of(share->value, report->total), path);
        else
            say("  %5.1f%%  %s%s%s; %s", percent_of(share->value, report->total), path ? path : "",
                path ? ": " : "", text->cause, text->remedy);
    }
    if (report->shares.count > GAPS_SHOWN)
        say("          and %zu more, which `perfconv info` lists",
            report->shares.count - GAPS_SHOWN);
}

void say_about_searches(const struct profile *profile)
{
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports) {
            if (report->step_count)
                say("looked for the symbols of %s:", profile_object_path(profile, report->object));
            for (size_t i = 0; i < report->step_count; i++)
                say("  %s: %s", report->steps[i].path, report->steps[i].outcome);
        }
    }
}
