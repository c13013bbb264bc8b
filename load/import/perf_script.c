#include "load/import/perf_script.h"

#include "base/text.h"
#include "load/import/named.h"
#include "load/import/perf_script_stacks.h"
#include "profile/contexts.h"
#include "profile/duplicates.h"
#include "profile/event_names.h"

#define PID_REMEDY "print it again with `perf script -F +pid`"
#define TID_REMEDY "print it again with tid among the fields of `perf script -F`"
#define CPU_REMEDY "record with --sample-cpu, and print it with `perf script -F +cpu`"

const struct input_format perf_script_format = {
    .name = "perf script",
    .has_times = true,
    .has_addresses = true,
    .has_objects = true,
    .lines_remedy = "print the text again with `perf script -F +srcline`",
};

struct loaded_event {
    u32 id;
    u64 factor; /* for its periods */
};

struct loader {
    struct profile *profile;
    const struct perf_script *script;
    const struct load_options *options;
    struct script_stacks stacks;
    struct loaded_event *events;
    u32 *contexts; /* by origin; NO_ID if the filter drops it */
};

static bool needs_label(const struct load_options *options, const char *key, bool is_opt_in)
{
    struct raw_label label = {.key = key, .is_opt_in = is_opt_in};
    return load_plan_keeps_label(&options->plan, &label) ||
           filter_tests_label(&options->filter, key);
}

void perf_script_plan(struct perf_script_options *reading, const struct load_options *options)
{
    reading->keeps_each_sample |= options->plan.timeline.order || filter_has_time(&options->filter);
    reading->keeps_addresses |= load_plan_has_addresses(&options->plan);
    reading->keeps_lines |= options->plan.frames.lines;
    reading->keeps_ids |=
        needs_label(options, PID_KEY, false) || needs_label(options, TID_KEY, false);
    reading->keeps_cpus |= needs_label(options, CPU_KEY, true);
}

static bool has_times(const struct perf_script *script)
{
    return script->timed_count == script->sample_count;
}

/* A filter on a field that was not printed would silently drop every sample, or none. */
static struct error *check(const char *name, const struct perf_script *script,
                           const struct filter *filter)
{
    const char *fault = NULL;
    if (!script->sample_count && script->has_stray_frames)
        fault = "this `perf script` text has frames but no threads; print it again with comm or "
                "tid among the fields of -F";
    else if (!script->sample_count)
        fault = "this `perf script` text has no complete sample; check perf's error messages, or "
                "name the perf.data itself";
    else if (filter->pids.count && !script->has_pids)
        fault = "the samples have no PIDs, which --pids needs; " PID_REMEDY;
    else if (filter->tids.count && !script->has_tids)
        fault = "the samples have no TIDs, which --tids needs; " TID_REMEDY;
    else if (filter->cpus.count && !script->has_cpus)
        fault = "the samples have no CPU numbers, which --cpus needs; " CPU_REMEDY;
    else if (filter_has_time(filter) && !has_times(script))
        fault = "the samples have no timestamps, which --time needs; record with -T, and print "
                "them with time among the fields of `perf script -F`";
    return fault ? error_create(ERROR_INPUT, name, "%s", fault) : NULL;
}

static const char *keep_name(struct input *input, const struct perf_script *script, u32 name)
{
    return name == SCRIPT_NO_NAME ? NULL : input_keep(input, interned(&script->names, name));
}

static void describe_input(struct input *input, const struct perf_script *script)
{
    const struct script_header *header = &script->header;
    input->hostname = keep_name(input, script, header->hostname);
    input->os_release = keep_name(input, script, header->os_release);
    input->perf_version = keep_name(input, script, header->perf_version);
    input->arch = keep_name(input, script, header->arch);
    input->cpu_model = keep_name(input, script, header->cpu_model);
    input->command_line = keep_name(input, script, header->command_line);
    input->cpus = header->cpus;
    input->samples = script->sample_count;
    input->lost = script->lost_count;
    input->duration = script->last_time - script->first_time;
    input->has_timeless_totals = script->off_cpu_count > 0;
    input_set_recording_ids(input, &script->digest, 1);

    size_t listed = MIN(script->bad_line_count, SCRIPT_BAD_LINES_LISTED);
    for (const struct script_bad_line *bad = script->bad_lines; bad < script->bad_lines + listed;
         bad++)
        vec_push(
            &input->corruption,
            {.file = input->name, .cause = bad->cause, .offset = bad->offset, .line = bad->number});
    input->unlisted_corruption = script->bad_line_count - listed;
}

static bool counts_time(const char *event)
{
    char *base = event_name_base(event);
    bool is_clock = text_equal(base, "cpu-clock") || text_equal(base, "task-clock") ||
                    text_equal(base, "offcpu-time");
    free(base);
    return is_clock;
}

static struct error *add_events(struct loader *self)
{
    struct error *error = NULL;
    for (size_t i = 0; !error && i < self->script->events.count; i++) {
        const struct script_event *from = &self->script->events.items[i];
        const char *name = interned(&self->script->names, from->key.name);
        bool is_time = from->key.has_periods && counts_time(name);
        u32 id = profile_add_event(self->profile, *name ? name : "samples",
                                   is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
        struct event *event = &self->profile->events.items[id];
        event->counts_samples = true;
        event->stack_kind = from->has_call_graphs ? "callchain" : "none";
        self->events[i].id = id;
        error = align_decimals(self->profile, id, 0, &self->events[i].factor);
    }
    return error;
}

static void add_contexts(struct loader *self)
{
    const struct perf_script *script = self->script;
    profile_declare_label(self->profile, COMM_KEY, NULL);
    profile_declare_label(self->profile, PID_KEY, script->has_pids ? NULL : PID_REMEDY);
    profile_declare_label(self->profile, TID_KEY, script->has_tids ? NULL : TID_REMEDY);
    profile_declare_label(self->profile, CPU_KEY, script->has_cpus ? NULL : CPU_REMEDY);

    raw_label_list labels = {0};
    for (size_t i = 0; i < script->origins.count; i++) {
        const struct script_origin *origin = &script->origins.items[i];
        labels.count = 0;
        vec_push(&labels, {.key = COMM_KEY, .text = interned(&script->names, origin->comm)});
        raw_labels_add_id(&labels, PID_KEY, origin->pid);
        raw_labels_add_id(&labels, TID_KEY, origin->tid);
        if (origin->cpu >= 0)
            vec_push(&labels, {.key = CPU_KEY, .number = origin->cpu, .is_opt_in = true});
        self->contexts[i] = filter_keeps(&self->options->filter, &labels)
                                ? profile_add_context(self->profile, &labels, &self->options->plan)
                                : NO_ID;
    }
    vec_deinit(&labels);
}

/* Returns the row as it was added, or one with no weight if it was filtered out. */
static struct row add_row(struct loader *self, struct script_row_key key, struct weight weight,
                          bool is_in_time)
{
    const struct loaded_event *event = &self->events[self->script->origins.items[key.origin].event];
    weight.period = multiply_saturating(weight.period, event->factor);
    weight_add(&self->profile->events.items[event->id].recorded, weight);
    if (!is_in_time || self->contexts[key.origin] == NO_ID)
        return (struct row){0};
    struct row row = {
        {script_stacks_load(&self->stacks, key.stack), self->contexts[key.origin], event->id},
        weight};
    profile_add_weight(self->profile, row.key, weight);
    return row;
}

static void add_samples(struct loader *self, struct input *input)
{
    const struct perf_script *script = self->script;
    const struct load_plan *plan = &self->options->plan;
    struct time_window window =
        filter_window(&self->options->filter, script->first_time, script->last_time);
    input->origin = has_times(script) ? MAX(script->first_time, window.start) : 0;

    /* Without times, a flame chart has the order of the text, as it does for folded stacks. */
    bool has_timeline = plan->timeline.order && (has_times(script) || !plan->allows_missing_detail);
    vec_foreach (row, &script->rows)
        add_row(self, row->key, (struct weight){row->samples, row->period}, true);
    vec_foreach (sample, &script->samples) {
        struct row row = add_row(self, sample->key, (struct weight){1, sample->period},
                                 time_window_has(window, sample->time));
        if (has_timeline && row.weight.samples)
            vec_push(&self->profile->timeline, {.time = has_times(script) ? sample->time : 0,
                                                .position = self->profile->timeline.count,
                                                .key = row.key,
                                                .weight = row.weight});
    }
}

struct error *load_perf_script(struct profile *profile, const char *name,
                               const struct perf_script *script, const struct load_options *options)
{
    struct error *error = check(name, script, &options->filter);
    if (error)
        return error;

    struct input *input = profile_add_input(profile, name, &perf_script_format);
    describe_input(input, script);
    struct loader self = {.profile = profile,
                          .script = script,
                          .options = options,
                          .events = NEW_ARRAY(struct loaded_event, script->events.count),
                          .contexts = NEW_ARRAY(u32, script->origins.count)};
    script_stacks_init(&self.stacks, profile, script, options);
    error = add_events(&self);
    if (!error) {
        add_contexts(&self);
        add_samples(&self, input);
    }
    script_stacks_deinit(&self.stacks);
    free(self.events);
    free(self.contexts);
    return error;
}
