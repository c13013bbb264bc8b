#include "parser/perfdata/perfdata.h"

#include "base/io/file.h"
#include "base/io/file_watch.h"
#include "base/text.h"
#include "parser/perfdata/dispatch.h"
#include "parser/perfdata/framing/pipe_copy.h"
#include "parser/perfdata/header/file_header.h"

static bool has_magic(struct span start, const char *magic)
{
    return span_starts(start, magic, PERF_MAGIC_SIZE);
}

bool perfdata_recognises(struct span start)
{
    return has_magic(start, PERF_MAGIC) || has_magic(start, PERF_MAGIC_BIG_ENDIAN) ||
           has_magic(start, PERF_MAGIC_ANCIENT);
}

/* Takes the byte order, and whether this is a pipe, from the first 16 bytes. */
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
        char *cause = mem_printf("data.%ld is missing from the directory", missing);
        corruption_log_add(&data->corruption,
                           (struct corruption){.file = data->source->name, .cause = cause});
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
        error = file_header_read(source, &data->header, &data->records, &data->corruption);
    if (!error && source->fault && data->records.end <= source->size &&
        !data->corruption.list.count)
        corruption_log_add(&data->corruption, (struct corruption){.file = source->name,
                                                                  .cause = source->fault,
                                                                  .offset = source->size});
    if (!error && data->header.is_directory)
        error = find_parts(data);
    return error;
}

void perfdata_close(struct perfdata *data)
{
    perf_header_deinit(&data->header);
    corruption_log_deinit(&data->corruption);
    perf_trace_deinit(&data->trace);
    multiplexing_deinit(&data->multiplexing);
    vec_deinit(&data->stats.events);
    source_close(&data->pipe_copy);
    vec_foreach (watch, &data->part_watches)
        file_watch_end(*watch);
    vec_deinit(&data->part_watches);
}

static void open_stream(struct record_stream *stream, struct dispatcher *dispatcher,
                        struct source *source, struct record_range range)
{
    if (source->seekable)
        source_seek(source, range.start);
    else
        source_skip(source, range.start);
    record_stream_init(stream, source, range, &dispatcher->resync, dispatcher->out.corruption);
}

/*
 * A source notices a change only while it is open, but a part's samples are decoded later, from a
 * mapping or in another pass. The parts of an unfinished recording are expected to grow.
 */
static void watch_part(struct perfdata *data, size_t index, const struct source *part)
{
    if (index == data->part_watches.count && !data->records.unfinished)
        vec_push(&data->part_watches, file_watch_begin(part->name, &part->status));
}

static struct error *read_part(struct dispatcher *dispatcher, struct perfdata *data, size_t index)
{
    struct source part;
    struct error *error = source_open(&part, data->container->parts.items[index]);
    if (!error) {
        watch_part(data, index, &part);
        struct record_stream stream;
        open_stream(&stream, dispatcher, &part, (struct record_range){.end = UNTIL_EOF});
        error = dispatch_records(dispatcher, &stream);
        record_stream_deinit(&stream);
    }
    source_close(&part);
    return error;
}

/* One pass over all the files. A NULL visitor makes it a prescan, which delivers nothing. */
struct pass {
    struct dispatcher dispatcher;
    struct record_stream stream; /* of the main file */
    struct corruption_log unreported;
};

static void pass_init(struct pass *pass, struct perfdata *data, const struct perf_visitor *visitor)
{
    bool reports = visitor && !data->passes;
    vec_deinit(&data->stats.events);
    data->stats = (struct perf_record_stats){0};
    data->trace.lasting_source = data->source;
    pass->unreported = (struct corruption_log){0};
    struct dispatch_outputs outputs = {
        .header = &data->header,
        .stats = &data->stats,
        .corruption = reports ? &data->corruption : &pass->unreported,
        .header_corruption = &data->corruption,
        .trace = reports ? &data->trace : NULL,
        .multiplexing = &data->multiplexing,
    };
    dispatcher_init(&pass->dispatcher, outputs, visitor, data->header_is_complete);
    open_stream(&pass->stream, &pass->dispatcher, data->source, data->records);
}

static void pass_deinit(struct pass *pass)
{
    record_stream_deinit(&pass->stream);
    dispatcher_deinit(&pass->dispatcher);
    corruption_log_deinit(&pass->unreported);
}

static struct error *pass_run(struct pass *pass, struct perfdata *data)
{
    struct error *error = dispatch_records(&pass->dispatcher, &pass->stream);
    for (size_t i = 0; !error && i < data->container->parts.count; i++)
        error = read_part(&pass->dispatcher, data, i);
    dispatcher_finish(&pass->dispatcher);
    data->header_is_complete = true;
    return error;
}

static struct error *run_prescan(struct perfdata *data)
{
    struct pass pass;
    pass_init(&pass, data, NULL);
    struct error *error = pass_run(&pass, data);
    pass_deinit(&pass);
    return error;
}

/* Gathers what must be known before the first sample can be decoded and scaled. */
static struct error *prescan(struct perfdata *data, struct span first_records)
{
    struct error *error = NULL;
    if (!data->source->seekable) {
        error = pipe_copy(&data->pipe_copy, data->source, first_records);
        data->source = &data->pipe_copy;
    }
    if (!error && data->header.is_pipe)
        error = run_prescan(data); /* for the events */
    if (!error && multiplexing_needs_prescan(&data->header.events)) {
        error = run_prescan(data);
        multiplexing_finish(&data->multiplexing, &data->header.events);
    }
    return error;
}

static bool needs_prescan(const struct perf_header *header, struct span first_records)
{
    if (!header->is_pipe)
        return multiplexing_needs_prescan(&header->events);
    return pipe_has_events_last(first_records, header->swap) ||
           pipe_has_running_times(first_records, header->swap);
}

struct error *perfdata_read(struct perfdata *data, const struct perf_visitor *visitor)
{
    bool again = data->passes;
    struct error *error = NULL;
    struct pass pass;
    pass_init(&pass, data, visitor);
    struct span first_records = record_stream_peek(&pass.stream);
    if (!again && needs_prescan(&data->header, first_records)) {
        error = prescan(data, first_records);
        pass_deinit(&pass);
        pass_init(&pass, data, visitor);
    }
    if (!error)
        error = pass_run(&pass, data);
    pass_deinit(&pass);
    data->passes++;

    if (!error && !again) {
        error = perf_trace_finish(&data->trace, &data->header.events);
        perf_trace_check_starts(&data->trace, &data->corruption);
    }
    if (data->trace.span.first) {
        perf_record_stats_note_time(&data->stats, data->trace.span.first);
        perf_record_stats_note_time(&data->stats, data->trace.span.last);
    }
    return error;
}
