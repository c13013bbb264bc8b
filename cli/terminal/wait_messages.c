#include "cli/terminal/wait_messages.h"

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/terminal/messages.h"
#include "profile/event_names.h"
#include "profile/row_reader.h"

#define NOTABLE_PERCENT 1

/* With -a, idle threads make up most of the waiting time, so each thread is judged as well. */
void warn_missing_switches(const struct input *input)
{
    const struct input_waits *waits = &input->waits;
    const struct missing_switches *missing = &waits->missing;
    double percent = percent_of(missing->time, add_saturating(missing->time, waits->off_cpu_time));
    if (MAX(percent, missing->worst_percent) <= NOTABLE_PERCENT)
        return;
    struct out text = {0};
    text_duration(&text, missing->time);
    out_text(&text, " of ");
    text_count(&text, missing->threads, "thread");
    out_text(&text, " is not counted, including ");
    text_significant(&text, missing->worst_percent, 2);
    log_message("warning: %s: some context switches were not recorded, so %s%% of the time of "
                "thread %d%s",
                input->name, out_string(&text), missing->worst_tid,
                waits->has_switch_records ? "" : "; add --switch-events to `perf record`");
    out_deinit(&text);
}

static void warn_unpaired(const struct options *options, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    struct out text = {0};
    if (event->unpaired_entries) {
        text_grouped(&text, event->unpaired_entries);
        out_text(&text,
                 event->unpaired_entries == 1 ? " entry has no exit" : " entries have no exit");
    }
    if (event->unpaired_exits) {
        out_text(&text, text.size ? " and " : "");
        text_count(&text, event->unpaired_exits, "exit");
        out_text(&text, event->unpaired_exits == 1 ? " has no entry" : " have no entry");
    }
    if (text.size)
        log_note(options, selection->profile,
                 "%s: %s, so those calls are not timed; this is normal for a call that is in "
                 "progress when the recording or its thread starts or ends",
                 selection->name, out_string(&text));
    out_deinit(&text);
}

void warn_uncounted_time(const struct options *options, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    vec_foreach (input, &selection->profile->inputs) {
        if (event->is_derived || options->command->shows_all_events)
            warn_missing_switches(input);
        if (input->negative_weights)
            log_message("warning: %s: %s is negative in %" PRIu64 " sample%s, which count%s as 0; "
                        "--where '%s>=0' leaves such samples out",
                        input->name, options->spec.load.weight, input->negative_weights,
                        input->negative_weights == 1 ? "" : "s",
                        input->negative_weights == 1 ? "s" : "", options->spec.load.weight);
    }
}

static bool counts_switches(const char *event)
{
    return event_name_matches(event, "context-switches") || event_name_matches(event, "cs") ||
           event_name_matches(event, "sched:sched_switch");
}

static void advise_on_stacks(const struct options *options, const struct selection *selection,
                             const struct input *input)
{
    const struct input_waits *waits = &input->waits;
    double percent = percent_of(waits->time_without_stack, waits->off_cpu_time);
    enum derived_event event = derived_event_named(selection->name);
    if (event != DERIVED_ELAPSED && percent > NOTABLE_PERCENT)
        log_message("warning: %s: %.0f%% of the waiting time has " NO_STACK_NAME "; record with -g "
                    "-e sched:sched_switch/period=1/ --switch-events",
                    input->name, percent);
    if (event != DERIVED_OFF_CPU && !waits->has_on_cpu_samples)
        log_message("warning: %s: the running time has " NO_STACK_NAME
                    "; add -g -e cpu-clock to `perf record`",
                    input->name);
    if (options->spec.load.plan.frames.wakers && !waits->has_wakings)
        log_message("warning: %s: the recording does not show who woke each thread; add -e "
                    "sched:sched_waking to `perf record`",
                    input->name);
}

/* Whether most of the weight is the self cost of the kernel. */
static bool ends_in_kernel(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    u64 in_kernel = 0;
    profile_foreach_row (row, profile, selection->events) {
        u32 object = profile_leaf(profile, row->key.stack)->object;
        if (object != NO_ID && profile->objects.items[object].kind == CODE_KERNEL)
            in_kernel += selection_value(selection, row->weight);
    }
    return in_kernel > selection_value(selection, selection->total) / 2;
}

/* Every wait has the same leaf, so a table of functions by self cost says nothing about waits. */
static void advise_on_self_cost(const struct options *options, const struct selection *selection)
{
    const struct stats_keys *keys = &options->exporter.keys;
    enum derived_event event = derived_event_named(selection->name);
    bool ranks_functions_by_self =
        text_equal(options->command->name, "stats") && options->selection.change == COST_SELF &&
        keys->count && keys->list[0] == KEY_FUNCTION && !pattern_is_given(&keys->functions);
    if ((event == DERIVED_OFF_CPU || event == DERIVED_WALL) && ranks_functions_by_self &&
        !transforms_have_filters(&options->spec.transforms) && ends_in_kernel(selection))
        log_note(options, selection->profile,
                 "every wait ends in the kernel's scheduler; add --hide kallsyms to charge it to "
                 "the function that entered the kernel");
}

void advise_on_waits(const struct options *options, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const struct input *first = profile->inputs.items;
    if (options->command->shows_all_events)
        return;
    warn_unpaired(options, selection);
    advise_on_self_cost(options, selection);
    vec_foreach (input, &profile->inputs) {
        if (selection_event(selection)->is_derived && input->format->is_recording &&
            !input->waits.lacks[DERIVED_OFF_CPU])
            advise_on_stacks(options, selection, input);
    }
    if (options->spec.load.plan.frames.wakers && !selection_event(selection)->is_derived)
        log_warning(options, profile, "--wakers affects only the events off-cpu and wall");
    else if (options->spec.transforms.renaming.marks_wakers)
        log_note(options, profile,
                 "a name that ends in _[w] belongs to the waker, and its total is the waiting time "
                 "that it ended; the self cost of a wait goes to the thread that ended it");
    if (!counts_switches(selection->name) || !first->format->is_recording ||
        options->spec.load.weight)
        return;
    const char *lack = first->waits.lacks[DERIVED_OFF_CPU];
    log_note(options, profile,
             "this event counts context switches, not the time spent waiting; %s%s",
             lack ? "--event off-cpu would show that time, but cannot be used here: "
                  : "--event off-cpu shows that time",
             lack ? lack : "");
}
