#include "parser/perfdata/stream.h"

#include "base/decompress.h"
#include "parser/perfdata/format.h"

/* Room for any record, yet small enough to stay in a core's own cache. */
#define WINDOW_SIZE (256 * KIB)

#define LONGEST_STRAY_LINE (4 * KIB)

static size_t held(const struct window *window)
{
    return window->end - window->start;
}

static struct cursor front(const struct window *window, bool swap)
{
    return cursor_over((struct span){window->bytes + window->start, held(window)}, swap);
}

static void move_to_front(struct window *window)
{
    memmove(window->bytes, window->bytes + window->start, held(window));
    *window = (struct window){window->bytes, 0, held(window)};
}

void record_stream_init(struct record_stream *stream, struct source *source,
                        struct record_range range, bool swap, struct damage_log *damage)
{
    *stream = (struct record_stream){
        .source = source,
        .range = range,
        .damage = damage,
        .swap = swap,
        .outer.bytes = mem_alloc(WINDOW_SIZE, 1),
        .inner.bytes = mem_alloc(WINDOW_SIZE, 1),
    };
}

void record_stream_deinit(struct record_stream *stream)
{
    free(stream->outer.bytes);
    free(stream->inner.bytes);
    decompressor_destroy(stream->decompressor);
}

static u64 outer_offset(const struct record_stream *stream)
{
    return stream->source->offset - held(&stream->outer);
}

static u64 unread(const struct record_stream *stream)
{
    return stream->range.end - stream->source->offset;
}

/* Whether the outer window can be made to hold `size` bytes. */
static bool fill(struct record_stream *stream, size_t size)
{
    struct window *outer = &stream->outer;
    if (unlikely(held(outer) < size)) {
        move_to_front(outer);
        size_t room = MIN(WINDOW_SIZE - outer->end, unread(stream));
        outer->end += source_read(stream->source, outer->bytes + outer->end, room);
    }
    return held(outer) >= size;
}

/* Gives up at `offset`. A pipe is drained, both to measure it and to let its writer finish. */
static void stop(struct record_stream *stream, u64 offset, const char *cause)
{
    source_skip(stream->source, unread(stream));
    u64 end = stream->source->seekable ? MIN(stream->source->offset, stream->source->size)
                                       : stream->source->offset;
    offset = MIN(offset, end);
    damage_log_add(stream->damage,
                   (struct damage){stream->source->name, cause, offset, end - offset, true});
    stream->ended = true;
}

/* The bytes ran out at `offset`, or within the record that starts there. */
static void reach_end(struct record_stream *stream, u64 offset)
{
    const struct source *source = stream->source;
    bool mid_record = offset < source->offset;
    bool early = stream->range.end != UNTIL_EOF && unread(stream);

    if (source->fault && unread(stream))
        stop(stream, offset, source->fault);
    else if (stream->range.unfinished)
        stop(stream, offset,
             "the recording was never finished: perf was killed, or is still running");
    else if (early || (mid_record && unread(stream)))
        stop(stream, offset, "the file is cut short");
    else if (mid_record)
        stop(stream, offset, "a record runs past the end of the data");
    else if (held(&stream->inner))
        stop(stream, offset, "the compressed data ends within a record");
    stream->ended = true;
}

/* Decodes a header, and returns the size of the whole record, or 0 if this is no header. */
static ALWAYS_INLINE size_t read_header(struct cursor *bytes, struct raw_record *record)
{
    record->type = cursor_u32(bytes);
    record->misc = cursor_u16(bytes);
    record->payload_size = 0;
    u16 size = cursor_u16(bytes);
    bool plausible = record->type && record->type <= LAST_PLAUSIBLE_RECORD;
    return plausible && size >= RECORD_HEADER_SIZE ? size : 0;
}

static ALWAYS_INLINE void take_body(struct window *window, size_t size, bool swap,
                                    struct raw_record *record)
{
    const u8 *body = window->bytes + window->start + RECORD_HEADER_SIZE;
    /* Field by field: a copy of the whole, read just after it is made, stalls the CPU. */
    record->body.at = body;
    record->body.left = size - RECORD_HEADER_SIZE;
    record->body.swap = swap;
    record->body.overrun = false;
    window->start += size;
}

static bool next_inner(struct record_stream *stream, struct raw_record *record)
{
    struct window *inner = &stream->inner;
    for (;;) {
        struct cursor bytes = front(inner, stream->swap);
        size_t size = read_header(&bytes, record);
        if (!bytes.overrun && !size) {
            stop(stream, stream->compressed_offset, "a compressed record holds a corrupt record");
            return false;
        }
        if (!bytes.overrun && size <= held(inner)) {
            take_body(inner, size, stream->swap, record);
            record->offset = stream->compressed_offset;
            return true;
        }
        if (decompressor_fault(stream->decompressor))
            stop(stream, stream->compressed_offset, decompressor_fault(stream->decompressor));
        if (stream->ended || !stream->may_yield_more)
            return false;

        move_to_front(inner);
        inner->end += decompressor_run(stream->decompressor, &stream->compressed,
                                       inner->bytes + inner->end, WINDOW_SIZE - inner->end);
        stream->may_yield_more = inner->end == WINDOW_SIZE;
    }
}

static void open_compressed(struct record_stream *stream, struct raw_record *record)
{
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&record->body) : record->body.left;
    stream->compressed = cursor_bytes(&record->body, size);
    stream->compressed_offset = record->offset;
    stream->may_yield_more = true;
    if (!stream->decompressor)
        stream->decompressor = decompressor_create(CODEC_ZSTD);
    if (record->body.overrun)
        stop(stream, record->offset, "a compressed record is corrupt");
}

/* With `perf record -o - 2>&1`, perf's messages land between the records. */
static bool skip_stray_text(struct record_stream *stream)
{
    fill(stream, LONGEST_STRAY_LINE);
    struct cursor text = front(&stream->outer, false);
    size_t size = 0;
    u8 c;
    do {
        c = cursor_u8(&text);
        size++;
    } while (size < LONGEST_STRAY_LINE && (c >= ' ' || c == '\t' || c == '\r' || c == '\x1b'));
    if (c != '\n' || stream->range.end != UNTIL_EOF)
        return false;
    const char *cause =
        "text is mixed in with the records, as when perf's stderr goes the same way";
    damage_log_add(stream->damage,
                   (struct damage){stream->source->name, cause, outer_offset(stream), size, false});
    stream->outer.start += size;
    return true;
}

static void skip_payload(struct record_stream *stream)
{
    u64 offset = outer_offset(stream);
    size_t near = MIN(stream->payload_left, held(&stream->outer));
    u64 far = stream->payload_left - near;
    stream->outer.start += near;
    stream->payload_left = 0;
    if (source_skip(stream->source, MIN(far, unread(stream))) < far)
        stop(stream, offset, "the data that belongs to a record is cut short");
}

bool record_stream_take_back(struct record_stream *stream, struct cursor surplus)
{
    struct raw_record record;
    struct cursor header = surplus;
    size_t size = read_header(&header, &record);
    if (!size || record.type > LAST_KNOWN_TOOL_RECORD)
        return false;
    bool is_outer = surplus.at + surplus.left == stream->outer.bytes + stream->outer.start;
    (is_outer ? &stream->outer : &stream->inner)->start -= surplus.left;
    return true;
}

u64 record_stream_find_payload(const struct record_stream *stream, u64 *size)
{
    u64 offset = outer_offset(stream), end = MIN(stream->range.end, stream->source->size);
    *size = MIN(stream->payload_left, end - MIN(offset, end));
    return offset;
}

void record_stream_read_payload(struct record_stream *stream, struct out *into, size_t limit)
{
    while (stream->payload_left && into->size < limit && fill(stream, 1)) {
        size_t size = MIN(stream->payload_left, held(&stream->outer));
        out_bytes(into, stream->outer.bytes + stream->outer.start, size);
        stream->outer.start += size;
        stream->payload_left -= size;
    }
}

static u64 payload_size(const struct raw_record *record)
{
    struct cursor body = record->body;
    if (record->type == RECORD_TRACING_DATA)
        return cursor_u32(&body);
    return record->type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
}

static bool next_outer(struct record_stream *stream, struct raw_record *record)
{
    record->offset = outer_offset(stream);
    if (!fill(stream, RECORD_HEADER_SIZE)) {
        reach_end(stream, record->offset);
        return false;
    }
    struct cursor bytes = front(&stream->outer, stream->swap);
    size_t size = read_header(&bytes, record);
    if (!size) {
        if (!skip_stray_text(stream))
            stop(stream, record->offset, "a record is corrupt");
        return false;
    }
    if (!fill(stream, size)) {
        reach_end(stream, record->offset);
        return false;
    }
    take_body(&stream->outer, size, stream->swap, record);
    if (record->type < FIRST_TOOL_RECORD)
        return true;
    if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) {
        open_compressed(stream, record);
        return false;
    }
    stream->payload_left = record->payload_size = payload_size(record);
    return true;
}

bool record_stream_next(struct record_stream *stream, struct raw_record *record)
{
    if (unlikely(stream->payload_left))
        skip_payload(stream);
    while (!stream->ended) {
        if (stream->decompressor && next_inner(stream, record))
            return true;
        if (!stream->ended && next_outer(stream, record))
            return true;
    }
    return false;
}
