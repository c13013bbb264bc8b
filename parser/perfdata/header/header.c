#include "parser/perfdata/header/header.h"

#include "base/text.h"

#define BUILD_ID_FIELD_SIZE 24
#define ID_INDEX_ENTRY_SIZE 32
#define ID_INDEX_GUEST_ENTRY_SIZE 16
#define EVENT_UPDATE_NAME 2
#define EVENT_TYPE_NAME_SIZE 64
#define STRAY_BUILD_ID_PADDING 36

void perf_header_deinit(struct perf_header *header)
{
    perf_events_deinit(&header->events);
    perf_events_deinit(&header->run_events);
    vec_deinit(&header->build_ids);
    table_deinit(&header->tracepoints);
    table_deinit(&header->cgroups);
    arena_deinit(&header->arena);
}

/* Returns NULL for empty text. */
static const char *copy_text(struct perf_header *header, struct span text)
{
    return text.size ? arena_copy(&header->arena, text.bytes, text.size) : NULL;
}

static struct span read_string(struct cursor *body)
{
    return cursor_padded_text(body, cursor_u32(body));
}

bool perf_header_read_build_id(struct perf_header *header, u16 misc, struct cursor body)
{
    cursor_u32(&body); /* the machine's pid */
    struct span id = cursor_bytes(&body, BUILD_ID_FIELD_SIZE);
    const char *path = copy_text(header, cursor_padded_text(&body, body.left));
    if (body.overrun)
        return false;
    id.size = misc & MISC_BUILD_ID_SIZE ? MIN(id.bytes[BUILD_ID_MAX], BUILD_ID_MAX) : BUILD_ID_MAX;
    enum cpu_mode mode = misc & MISC_MODE_MASK;
    if (path && !mode_is_guest(mode))
        vec_push(&header->build_ids,
                 {.path = path, .id = build_id_from(id), .in_kernel = mode == MODE_KERNEL});
    return true;
}

static void read_build_ids(struct perf_header *header, struct cursor *body)
{
    while (body->left) {
        cursor_u32(body);
        u16 misc = cursor_u16(body), size = cursor_u16(body);
        if (!misc && !size) { /* early 6.12 releases left zeros after each entry */
            cursor_skip(body, STRAY_BUILD_ID_PADDING - RECORD_HEADER_SIZE);
            continue;
        }
        struct cursor entry = cursor_split(body, (u64)size - RECORD_HEADER_SIZE);
        if (!perf_header_read_build_id(header, misc, entry))
            cursor_fail(body);
    }
}

static void read_cpu_count(struct perf_header *header, struct cursor *body)
{
    /* Available and online; which comes first has changed over the years. */
    u32 one = cursor_u32(body), other = cursor_u32(body);
    header->cpus = MIN(one, other);
}

static void read_command_line(struct perf_header *header, struct cursor *body)
{
    if (header->recorder == RECORDER_HIPERF) { /* which writes it as one string */
        header->command_line = copy_text(header, read_string(body));
        return;
    }
    struct out line = {0};
    for (u32 left = cursor_u32(body); left && !body->overrun; left--) {
        struct span word = read_string(body);
        out_bytes(&line, word.bytes, word.size);
        if (left > 1)
            out_char(&line, ' ');
    }
    header->command_line = copy_text(header, out_span(&line));
    /* The first releases of simpleperf set no feature bit of their own. */
    const char *name =
        header->command_line ? strstr(header->command_line, "simpleperf record") : NULL;
    if (name && !memchr(header->command_line, ' ', name - header->command_line))
        header->recorder = RECORDER_SIMPLEPERF;
    out_deinit(&line);
}

static void read_event_names(struct perf_header *header, struct cursor *body)
{
    u32 count = cursor_u32(body), attr_size = cursor_u32(body);
    for (u32 i = 0; i < count && !body->overrun; i++) {
        cursor_skip(body, attr_size);
        u32 id_count = cursor_u32(body);
        const char *name = copy_text(header, read_string(body));
        cursor_array(body, id_count, sizeof(u64));
        if (name && i < header->events.list.count)
            perf_event_set_name(&header->events.list.items[i], name);
    }
}

/* If one event of a group asks for branch counters, the samples of all its events have them. */
static void read_groups(struct perf_header *header, struct cursor *body)
{
    struct perf_event *events = header->events.list.items;
    size_t done = 0;
    for (u32 left = cursor_u32(body); left && !body->overrun; left--) {
        read_string(body);
        u64 leader = cursor_u32(body);
        u64 end = leader + cursor_u32(body);
        if (leader < done || end > header->events.list.count)
            continue;
        bool counters = false;
        for (size_t i = leader; i < end; i++)
            counters |= events[i].has_branch_counters;
        for (size_t i = leader; i < end; i++)
            events[i].has_branch_counters = counters;
        done = end;
    }
}

static void read_capabilities(struct perf_header *header, struct cursor *body)
{
    for (u32 left = cursor_u32(body); left && !body->overrun; left--) {
        const char *name = copy_text(header, read_string(body));
        const char *value = copy_text(header, read_string(body));
        u32 depth = name && value && text_equal(name, "branches") ? strtoul(value, NULL, 10) : 0;
        if (depth && (!header->lbr_depth || depth < header->lbr_depth))
            header->lbr_depth = depth;
    }
}

static void read_capabilities_by_pmu(struct perf_header *header, struct cursor *body)
{
    for (u32 left = cursor_u32(body); left && !body->overrun; left--) {
        read_capabilities(header, body);
        read_string(body);
    }
}

static void read_clock(struct perf_header *header, struct cursor *body)
{
    cursor_skip(body, 2 * sizeof(u32)); /* version, clock id */
    u64 wall = cursor_u64(body), clock = cursor_u64(body);
    header->wall_offset = body->overrun ? 0 : wall - clock;
}

/* A feature is either one string, kept at an offset in the header, or has a function. */
#define STRING_AT(field)                                     \
    {                                                        \
        .string_offset = offsetof(struct perf_header, field) \
    }

static const struct feature_reader {
    void (*read)(struct perf_header *header, struct cursor *body);
    size_t string_offset;
} feature_readers[LAST_KNOWN_FEATURE + 1] = {
    [FEATURE_TRACING_DATA] = {.read = perf_header_read_tracing_data},
    [FEATURE_BUILD_ID] = {.read = read_build_ids},
    [FEATURE_HOSTNAME] = STRING_AT(hostname),
    [FEATURE_OSRELEASE] = STRING_AT(os_release),
    [FEATURE_VERSION] = STRING_AT(perf_version),
    [FEATURE_ARCH] = STRING_AT(arch),
    [FEATURE_NRCPUS] = {.read = read_cpu_count},
    [FEATURE_CPUDESC] = STRING_AT(cpu_model),
    [FEATURE_CMDLINE] = {.read = read_command_line},
    [FEATURE_EVENT_DESC] = {.read = read_event_names},
    [FEATURE_GROUP_DESC] = {.read = read_groups},
    [FEATURE_CPU_PMU_CAPS] = {.read = read_capabilities},
    [FEATURE_CLOCK_DATA] = {.read = read_clock},
    [FEATURE_PMU_CAPS] = {.read = read_capabilities_by_pmu},
};

bool perf_header_wants_feature(u64 feature)
{
    return feature <= LAST_KNOWN_FEATURE &&
           (feature_readers[feature].read || feature_readers[feature].string_offset);
}

bool perf_header_read_feature(struct perf_header *header, u64 feature, struct cursor body)
{
    header->unknown_features += feature > LAST_KNOWN_FEATURE;
    if (!perf_header_wants_feature(feature) || !body.left)
        return true;

    const struct feature_reader *reader = &feature_readers[feature];
    if (reader->read)
        reader->read(header, &body);
    else
        *(const char **)((u8 *)header + reader->string_offset) =
            copy_text(header, read_string(&body));
    return !body.overrun;
}

bool perf_header_read_id_index(struct perf_header *header, struct cursor body)
{
    u64 count = cursor_u64(&body);
    struct cursor entries = cursor_over(cursor_array(&body, count, ID_INDEX_ENTRY_SIZE), body.swap);
    bool has_guests = body.left / ID_INDEX_GUEST_ENTRY_SIZE >= count;
    bool is_valid = !body.overrun;

    while (entries.left) {
        u64 id = cursor_u64(&entries);
        cursor_u64(&entries); /* which ring buffer it writes to */
        i32 cpu = (i32)cursor_u64(&entries), tid = (i32)cursor_u64(&entries);
        struct cursor guest = cursor_split(&body, has_guests ? ID_INDEX_GUEST_ENTRY_SIZE : 0);
        i32 machine_pid = (i32)cursor_u64(&guest);
        u32 found = table_find(&header->events.ids, &id);
        if (found == NO_ID)
            continue;
        struct perf_event_id *known = &header->events.ids.items[found];
        known->is_indexed = true;
        known->cpu = cpu;
        known->tid = tid;
        if (machine_pid > 0)
            known->guest = machine_pid;
    }
    return is_valid;
}

bool perf_header_read_event_update(struct perf_header *header, struct cursor body)
{
    u64 kind = cursor_u64(&body);
    const struct perf_event_id *id = perf_events_find(&header->events, cursor_u64(&body));
    if (kind == EVENT_UPDATE_NAME && id) {
        const char *name = copy_text(header, cursor_padded_text(&body, body.left));
        if (name)
            perf_event_set_name(&header->events.list.items[id->event], name);
    }
    return !body.overrun;
}

bool perf_header_read_event_type(struct perf_header *header, struct cursor *entry)
{
    u64 config = cursor_u64(entry);
    const char *name =
        copy_text(header, cursor_padded_text(entry, MIN(entry->left, EVENT_TYPE_NAME_SIZE)));
    if (name)
        table_entry(&header->tracepoints, &config)->name = name;
    return !entry->overrun;
}

void perf_header_name_events(struct perf_header *header)
{
    vec_foreach (event, &header->events.list) {
        if (event->name)
            continue;
        u32 known = table_find(&header->tracepoints, &event->config);
        event->name = event->type == EVENT_TRACEPOINT && known != NO_ID
                          ? header->tracepoints.items[known].name
                          : perf_event_default_name(event, &header->arena);
    }
}
