#include "parser/perfdata/perfdata.h"

#include "base/file.h"
#include "base/text.h"
#include "parser/perfdata/dispatch.h"
#include "parser/perfdata/file_header.h"

static bool has_magic(struct span start, const char *magic)
{
    return span_starts(start, magic, PERF_MAGIC_SIZE);
}

bool perfdata_recognises(struct span start)
{
    return has_magic(start, PERF_MAGIC) || has_magic(start, PERF_MAGIC_BIG_ENDIAN) ||
           has_magic(start, PERF_MAGIC_ANCIENT);
}

/* Says what byte order and container the first 16 bytes announce. */
static void read_start(struct perf_header *header, struct span start)
{
    struct cursor cursor = cursor_over(start, false);
    cursor_skip(&cursor, PERF_MAGIC_SIZE);
    u64 size = cursor_u64(&cursor);
    if (has_magic(start, PERF_MAGIC_ANCIENT))
        header->swap = size > UINT32_MAX;
    else
        header->swap = has_magic(start, PERF_MAGIC_BIG_ENDIAN) != HOST_IS_BIG_ENDIAN;
    header->is_pipe = (header->swap ? __builtin_bswap64(size) : size) == PIPE_HEADER_SIZE;
}

static struct error *find_parts(struct perfdata *data)
{
    struct container *container = data->container;
    if (!container->directory)
        return error_create(ERROR_INPUT, data->source->name,
                            "this is one file of a recording made with --threads, and the samples "
                            "are in the others; name the directory instead");
    struct error *error = container_find_parts(container);
    long missing = container_missing_part(container);
    if (!error && missing >= 0) {
        char *cause = mem_printf("data.%ld should be beside it, and is missing", missing);
        damage_log_add(&data->damage, (struct damage){.file = data->source->name, .cause = cause});
        free(cause);
    }
    return error;
}

struct error *perfdata_open(struct perfdata *data, struct container *container,
                            struct source *source)
{
    *data = (struct perfdata){.container = container, .source = source};
    read_start(&data->header, source_peek(source));
    if (data->header.is_pipe) {
        data->records = (struct record_range){.start = PIPE_HEADER_SIZE, .end = UNTIL_EOF};
        return NULL;
    }

    struct error *error = source_make_seekable(source);
    if (!error)
        error = file_header_read(source, &data->header, &data->records, &data->damage);
    if (!error && source->fault && data->records.end <= source->size && !data->damage.list.count)
        damage_log_add(&data->damage,
                       (struct damage){source->name, source->fault, source->size, 0, false});
    if (!error && data->header.is_directory)
        error = find_parts(data);
    return error;
}

void perfdata_close(struct perfdata *data)
{
    perf_header_deinit(&data->header);
    damage_log_deinit(&data->damage);
    perf_trace_deinit(&data->trace);
}

static struct error *read_records(struct dispatcher *dispatcher, struct source *source,
                                  struct record_range range)
{
    if (source->seekable)
        source_seek(source, range.start);
    else
        source_skip(source, range.start);

    struct record_stream stream;
    record_stream_init(&stream, source, range, dispatcher->header->swap, dispatcher->damage);
    struct error *error = dispatch_records(dispatcher, &stream);
    dispatcher->census->compressed |= stream.decompressor != NULL;
    record_stream_deinit(&stream);
    return error;
}

static struct error *read_part(struct dispatcher *dispatcher, const char *path)
{
    struct source part;
    struct error *error = source_open(&part, path);
    if (!error)
        error = read_records(dispatcher, &part, (struct record_range){.end = UNTIL_EOF});
    source_close(&part);
    return error;
}

struct error *perfdata_read(struct perfdata *data, const struct perf_visitor *visitor)
{
    bool again = data->readings++;
    struct damage_log known_damage = {0};
    data->census = (struct perf_census){0};

    struct dispatcher dispatcher = {
        .header = &data->header,
        .header_is_complete = again,
        .census = &data->census,
        .damage = again ? &known_damage : &data->damage,
        .trace = again ? NULL : &data->trace,
        .visitor = visitor,
    };
    dispatcher_init(&dispatcher);
    data->trace.lasting_source = data->source;
    struct error *error = read_records(&dispatcher, data->source, data->records);
    vec_foreach (path, &data->container->parts) {
        if (!error)
            error = read_part(&dispatcher, *path);
    }
    dispatcher_finish(&dispatcher);
    dispatcher_deinit(&dispatcher);

    damage_log_deinit(&known_damage);
    if (!error && !again) {
        error = perf_trace_finish(&data->trace, &data->header.events);
        perf_trace_check_starts(&data->trace, &data->damage);
    }
    if (data->trace.span.first) {
        perf_census_note_time(&data->census, data->trace.span.first);
        perf_census_note_time(&data->census, data->trace.span.last);
    }
    return error;
}

u64 perfdata_lost(const struct perfdata *data)
{
    const struct perf_census *census = &data->census;
    return add_saturating(MAX(census->lost_in_buffers, census->lost_samples),
                          census->lost_by_hardware);
}
