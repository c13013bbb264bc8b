#include "parser/perfdata/header/file_header.h"

/* The largest real sections, tracing data and build ids, reach some tens of megabytes. */
#define SECTION_LIMIT (256 * MIB)
#define ATTR_ENTRY_LIMIT (4 * KIB)
#define ID_LIMIT (16 * MIB)

struct section {
    u64 offset, size;
};

struct file_header {
    struct source *source;
    struct perf_header *header;
    struct corruption_log *corruption;
    u64 attr_entry_size;
    struct section attrs, data, event_types;
    u64 features[FEATURE_BITS / 64];
};

static struct section read_section(struct cursor *cursor)
{
    u64 offset = cursor_u64(cursor);
    return (struct section){offset, cursor_u64(cursor)};
}

/* Reads a section into `buffer`. The cursor has `overrun` set if part of the section is missing. */
static struct cursor load_section(struct file_header *file, struct section section,
                                  struct out *buffer)
{
    bool whole = section.size <= SECTION_LIMIT &&
                 source_read_part(file->source, section.offset, section.size, buffer);
    struct span bytes = {(const u8 *)out_string(buffer), whole ? buffer->size : 0};
    struct cursor cursor = cursor_over(bytes, file->header->swap);
    cursor.overrun = !whole;
    return cursor;
}

static bool has_feature(const struct file_header *file, unsigned feature)
{
    return file->features[feature / 64] & BIT(feature % 64);
}

/*
 * The bitmap is an array of the recording machine's `long`, whose size matters in a big-endian
 * file. To tell the size, we use two facts: a recorder that sets any bit sets HOSTNAME, and no
 * feature yet lies in the upper half of a 64-bit word.
 */
static void read_feature_bits(struct file_header *file, struct cursor *cursor)
{
    for (size_t i = 0; i < ARRAY_SIZE(file->features); i++)
        file->features[i] = cursor_u64(cursor);
    bool big_endian = cursor->swap != HOST_IS_BIG_ENDIAN;
    bool halves_swapped = !has_feature(file, FEATURE_HOSTNAME) &&
                          (has_feature(file, 32 + FEATURE_HOSTNAME) || !(u32)file->features[0]);
    for (size_t i = 0; big_endian && halves_swapped && i < ARRAY_SIZE(file->features); i++)
        file->features[i] = file->features[i] << 32 | file->features[i] >> 32;
}

static enum recorder recorder_of(const struct file_header *file)
{
    /* Each recorder uses only the first few bits of its range. Any more mean a corrupt bitmap. */
    u64 simpleperf = file->features[FIRST_SIMPLEPERF_FEATURE / 64];
    u64 hiperf = file->features[FIRST_HIPERF_FEATURE / 64];
    if (hiperf && hiperf <= UINT16_MAX && !simpleperf)
        return RECORDER_HIPERF;
    return simpleperf && simpleperf <= UINT16_MAX && !hiperf ? RECORDER_SIMPLEPERF : RECORDER_PERF;
}

static struct error *corrupt(const struct file_header *file, const char *part, u64 offset)
{
    const char *fault = file->source->fault;
    return error_create(ERROR_INPUT, file->source->name,
                        "%s at offset %" PRIu64
                        " is truncated or corrupt%s%s, and no sample can be read without it; copy "
                        "the file again, or record again",
                        part, offset, fault ? ": " : "", fault ? fault : "");
}

static struct error *read_fixed_part(struct file_header *file, struct out *buffer)
{
    struct section all = {0, MIN(FILE_HEADER_SIZE, file->source->size)};
    struct cursor cursor = load_section(file, all, buffer);
    cursor_skip(&cursor, PERF_MAGIC_SIZE);
    u64 size = cursor_u64(&cursor);
    file->attr_entry_size = cursor_u64(&cursor);
    file->attrs = read_section(&cursor);
    file->data = read_section(&cursor);
    file->event_types = read_section(&cursor);
    if (size != FEATURELESS_HEADER_SIZE)
        read_feature_bits(file, &cursor);

    bool is_valid = !cursor.overrun && file->attr_entry_size >= SMALLEST_ATTR_SIZE + SECTION_SIZE &&
                    file->attr_entry_size <= ATTR_ENTRY_LIMIT &&
                    file->data.offset >= FEATURELESS_HEADER_SIZE && file->data.offset <= INT64_MAX;
    return is_valid ? NULL : corrupt(file, "the header", 0);
}

static struct error *read_events(struct file_header *file, struct out *buffer)
{
    struct perf_events *events = &file->header->events;
    struct cursor entries = load_section(file, file->attrs, buffer);
    if (entries.left < file->attr_entry_size)
        return corrupt(file, "the list of events", file->attrs.offset);

    struct out id_buffer = {0};
    struct error *error = NULL;
    u64 id_count = 0;
    while (!error && entries.left >= file->attr_entry_size) {
        struct cursor attr = cursor_split(&entries, file->attr_entry_size - SECTION_SIZE);
        struct section id_section = read_section(&entries);
        struct cursor ids = load_section(file, id_section, &id_buffer);
        id_count += ids.left / sizeof(u64);
        bool ids_needed = file->attrs.size >= 2 * file->attr_entry_size;
        if ((ids.overrun && ids_needed) || id_count > ID_LIMIT) {
            error = corrupt(file, "the list of an event's IDs", id_section.offset);
            break;
        }
        perf_events_add(events, attr, ids);
        const char *problem = perf_events_check_newest(events);
        if (problem)
            error = error_create(ERROR_INPUT, file->source->name, "%s", problem);
    }
    out_deinit(&id_buffer);
    return error;
}

static void read_event_types(struct file_header *file, struct out *buffer)
{
    struct cursor entries = load_section(file, file->event_types, buffer);
    while (entries.left)
        perf_header_read_event_type(file->header, &entries);
}

static void log_unreadable_feature(struct file_header *file, struct section section,
                                   bool is_truncated)
{
    u64 size = file->source->size;
    struct corruption corruption = {
        .file = file->source->name,
        .cause = is_truncated ? "the file is truncated after its last record, so build IDs or "
                                "event names may be missing"
                              : "a section that describes the recording is corrupt, so build IDs "
                                "or event names may be missing",
        .offset = is_truncated ? size : section.offset,
        .skipped = is_truncated ? 0 : section.size,
    };
    corruption_log_add(file->corruption, corruption);
}

static void read_features(struct file_header *file, struct out *buffer)
{
    struct section slot = {file->data.offset + file->data.size, SECTION_SIZE};
    u64 size = file->source->size;
    bool is_truncated = false;
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!has_feature(file, feature))
            continue;
        struct cursor entry = load_section(file, slot, buffer);
        struct section section = read_section(&entry);
        slot.offset += SECTION_SIZE;
        if (entry.overrun || section.offset > size || section.size > size - section.offset) {
            is_truncated = true;
            continue;
        }
        if (!perf_header_wants_feature(feature))
            section.size = 0;
        struct cursor body = load_section(file, section, buffer);
        if (body.overrun || !perf_header_read_feature(file->header, feature, body))
            log_unreadable_feature(file, section, false);
    }
    if (is_truncated)
        log_unreadable_feature(file, slot, true);
}

/*
 * perf writes the size of the data section last. If the size is 0, either perf did not finish and
 * records follow, or the recording is empty and the feature table follows. We recognise the table
 * because it starts with an offset into the file.
 */
static bool is_unfinished(struct file_header *file, struct out *buffer)
{
    if (file->data.size)
        return false;
    struct cursor first =
        load_section(file, (struct section){file->data.offset, sizeof(u64)}, buffer);
    u64 offset = cursor_u64(&first);
    return offset <= file->data.offset || offset > file->source->size;
}

struct error *file_header_read(struct source *source, struct perf_header *header,
                               struct record_range *records, struct corruption_log *corruption)
{
    struct file_header file = {.source = source, .header = header, .corruption = corruption};
    struct out buffer = {0};
    struct error *error = read_fixed_part(&file, &buffer);
    if (!error)
        error = read_events(&file, &buffer);
    if (!error) {
        bool unfinished = is_unfinished(&file, &buffer);
        *records = (struct record_range){
            .start = file.data.offset,
            .end = unfinished ? UNTIL_EOF
                              : MIN(add_saturating(file.data.offset, file.data.size), INT64_MAX),
            .unfinished = unfinished,
        };
        header->recorder = recorder_of(&file);
        header->is_stat = has_feature(&file, FEATURE_STAT);
        header->is_directory = has_feature(&file, FEATURE_DIR_FORMAT);
        read_event_types(&file, &buffer);
        if (records->end <= source->size)
            read_features(&file, &buffer);
    }
    out_deinit(&buffer);
    return error;
}
