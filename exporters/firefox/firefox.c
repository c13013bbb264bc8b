#include "exporters/firefox/firefox.h"

#include "base/text.h"
#include "exporters/firefox/markers.h"
#include "exporters/firefox/samples.h"

/*
 * The viewer upgrades older versions and refuses newer ones. This is the first in which threads
 * share their tables and a stack's prefix is an offset, which together keep the file small.
 */
#define PROCESSED_VERSION 66
#define GECKO_VERSION 32

#define MILLISECOND 1000000
#define TRACE_INTERVAL 1000

struct writer {
    const struct selection *selection;
    struct tracks tracks;
    struct document document;
    struct firefox_tables tables;
    struct marker_schemas schemas;
    TABLE(i32) used_tids;
};

void firefox_plan(struct load_plan *plan)
{
    tracks_plan(plan);
    plan->frames.lines = true;
}

static void write_milliseconds(struct json *json, const char *key, u64 nanoseconds)
{
    text_fixed_point(json_member(json, key), nanoseconds, MILLISECOND_DECIMALS);
}

/* The viewer needs ids that are unique in the file, and takes any text for one. */
static void write_ids(struct writer *self, const struct track_key *key, size_t track)
{
    size_t count = self->used_tids.count;
    bool is_unique = key->tid > 0 && table_intern(&self->used_tids, &key->tid) == count;
    char *pid = key->input ? mem_printf("%" PRId32 ".%" PRIu32, MAX(key->pid, 0), key->input)
                           : mem_printf("%" PRId32, MAX(key->pid, 0));
    char *tid = is_unique ? mem_printf("%" PRId32, key->tid)
                          : mem_printf("%" PRId32 ".%zu", MAX(key->tid, 0), track);
    json_text(&self->document.json, "pid", pid);
    json_text(&self->document.json, "tid", tid);
    free(tid);
    free(pid);
}

static void write_thread(struct writer *self, size_t index)
{
    struct json *json = &self->document.json;
    const struct track *track = &self->tracks.list.items[index];
    const struct profile *profile = self->tracks.profile;
    const char *process = self->tracks.list.items[track->process].name;
    const char *input = profile->inputs.items[track->key.input].name;
    char *process_name = track->key.pid < 0           ? mem_strdup(input)
                         : profile->inputs.count == 1 ? mem_strdup(process)
                                                      : mem_printf("%s (%s)", process, input);
    json_begin_object(json, NULL);
    json_text(json, "name", track->name);
    json_text(json, "processName", process_name);
    json_text(json, "processType", "default");
    write_ids(self, &track->key, index);
    json_flag(json, "isMainThread", track->key.tid > 0 && track->key.tid == track->key.pid);
    json_number(json, "processStartupTime", 0);
    json_text(json, "processShutdownTime", NULL);
    write_milliseconds(json, "registerTime", track->start - self->tracks.start);
    json_text(json, "unregisterTime", NULL);
    column_repeat(&self->document, "pausedRanges", "", 0);
    firefox_write_samples(&self->document, &self->tables, self->selection, track,
                          self->tracks.start);
    firefox_write_markers(&self->document, &self->tables, &self->schemas, track,
                          self->tracks.start);
    json_end_object(json);
    free(process_name);
}

static void write_categories(struct json *json)
{
    static const struct {
        const char *name, *color;
    } categories[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = {"Other", "grey"},     [CATEGORY_USER] = {"User", "yellow"},
        [CATEGORY_KERNEL] = {"Kernel", "orange"}, [CATEGORY_JIT] = {"JIT", "green"},
        [CATEGORY_OFF_CPU] = {"Off-CPU", "blue"}, [CATEGORY_EVENT] = {"Event", "purple"},
    };
    json_begin_array(json, "categories");
    for (enum firefox_category i = 0; i < CATEGORY_COUNT; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", categories[i].name);
        json_text(json, "color", categories[i].color);
        json_begin_array(json, "subcategories");
        json_text(json, NULL, "Other"); /* the viewer requires this, and no wait is `running` */
        for (size_t state = STATE_RUNNING + 1; i == CATEGORY_OFF_CPU && state < STATE_COUNT;
             state++)
            json_text(json, NULL, thread_state_names[state]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

/* The usual time from one of a running thread's samples to the next, in nanoseconds. */
static u64 sampling_interval(const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    bool is_clock = text_equal(profile_text(selection->profile, event->key.unit), UNIT_NANOSECONDS);
    if (event->is_exact)
        return TRACE_INTERVAL;
    if (event->frequency)
        return MAX(NS_PER_SECOND / event->frequency, 1);
    return is_clock && event->fixed_period && !event->has_durations ? event->fixed_period
                                                                    : MILLISECOND;
}

static void write_fact(struct json *json, const char *label, const char *value)
{
    if (!value)
        return;
    json_begin_object(json, NULL);
    json_text(json, "label", label);
    json_text(json, "format", "string");
    json_text(json, "value", value);
    json_end_object(json);
}

/* The viewer calls every count "samples", so this says what the weights are. */
static void write_facts(struct json *json, const struct selection *selection)
{
    const struct input *input = selection->profile->inputs.items;
    struct out summary = {0};
    selection_write_summary(selection, &summary);
    json_begin_array(json, "extra");
    json_begin_object(json, NULL);
    json_text(json, "label", "Recording");
    json_begin_array(json, "entries");
    write_fact(json, "Event", out_string(&summary));
    write_fact(json, "Host", input->hostname);
    write_fact(json, "perf version", input->perf_version);
    write_fact(json, "Corruption", input->corruption.count ? input->corruption.items->cause : NULL);
    if (input->lost) {
        text_grouped(out_reset(&summary), input->lost);
        write_fact(json, "Lost samples", out_string(&summary));
    }
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
    out_deinit(&summary);
}

static void write_known_text(struct json *json, const char *key, const char *text)
{
    if (text)
        json_text(json, key, text);
}

static void write_meta(struct writer *self)
{
    struct json *json = &self->document.json;
    const struct profile *profile = self->tracks.profile;
    const struct input *input = profile->inputs.items;
    u64 interval = sampling_interval(self->selection);
    json_begin_object(json, "meta");
    json_number(json, "version", GECKO_VERSION);
    json_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_text(json, "product", input->name);
    json_text(json, "importedFrom", input->format->name);
    json_number(json, "processType", 0);
    json_number(json, "stackwalk", 0);
    json_flag(json, "symbolicated", true);
    json_flag(json, "symbolicationNotSupported", true);
    json_flag(json, "usesOnlyOneStackType", true);
    json_flag(json, "sourceCodeIsNotOnSearchfox", true);

    write_milliseconds(json, "interval", interval);
    write_milliseconds(json, "startTime", input->started);
    json_number(json, "profilingStartTime", 0);
    write_milliseconds(json, "profilingEndTime",
                       add_saturating(self->tracks.end - self->tracks.start, interval));
    const char *cpu_unit = firefox_cpu_unit(self->selection);
    if (cpu_unit) {
        json_begin_object(json, "sampleUnits");
        json_text(json, "time", "ms");
        json_text(json, "eventDelay", "ms");
        json_text(json, "threadCPUDelta", cpu_unit);
        json_end_object(json);
    }

    write_known_text(json, "arguments", input->command_line);
    write_known_text(json, "oscpu", input->os_release);
    write_known_text(json, "abi", input->arch);
    write_known_text(json, "CPUName", input->cpu_model);
    if (input->cpus)
        json_number(json, "logicalCPUs", input->cpus);
    write_facts(json, self->selection);
    write_categories(json);
    firefox_write_schemas(json, profile, &self->schemas);
    json_end_object(json);
}

void export_firefox(struct out *out, const struct selection *selection, struct pool *pool)
{
    struct writer self = {.selection = selection};
    tracks_init(&self.tracks, selection->profile, selection->events);
    firefox_tables_init(&self.tables, selection->profile);
    document_begin(&self.document, out, pool);

    /* The threads come first, since they decide what the tables and the schemas hold. */
    struct json *json = &self.document.json;
    json_begin_object(json, NULL);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < self.tracks.list.count; i++)
        write_thread(&self, i);
    json_end_array(json);
    firefox_write_tables(&self.tables, &self.document);
    write_meta(&self);
    json_end_object(json);

    document_finish(&self.document);
    table_deinit(&self.used_tids);
    marker_schemas_deinit(&self.schemas);
    firefox_tables_deinit(&self.tables);
    tracks_deinit(&self.tracks);
}
