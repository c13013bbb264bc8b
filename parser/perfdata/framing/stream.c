#include "parser/perfdata/framing/stream.h"

#include "base/io/decompress.h"
#include "parser/perfdata/format.h"

/* Room for any record, yet small enough to stay in a core's own cache. */
#define WINDOW_SIZE (256 * KIB)

_Static_assert(WINDOW_SIZE > RESYNC_LOOKAHEAD, "a window must hold what resync_find() needs");

/* An inner window that is shared is handed to another thread, which should be worth its while. */
#define SHARED_WINDOW_SIZE (512 * KIB)

/* How much is read after records were skipped, since more will probably be skipped soon. */
#define READ_AFTER_JUMP (16 * KIB)

#define LONGEST_STRAY_LINE (4 * KIB)

/* A new decompressor knows nothing of how much the last one expanded, so there must be few. */
#define RESTART_LIMIT 16

/* perf fills a compressed record to within a few bytes of the 64 KiB that a record may have. */
#define FULL_COMPRESSED_RECORD (64 * KIB - 32)

#define ZSTD_DESCRIPTOR_OFFSET 4
#define ZSTD_HAS_CHECKSUM BIT(2)

#define CORRUPT_RECORD "a record is corrupt"
#define PAST_THE_END "a record runs past the end of the data"

static size_t held(const struct window *window)
{
    return window->end - window->start;
}

static struct cursor front(const struct window *window, bool swap)
{
    return cursor_over((struct span){window->bytes + window->start, held(window)}, swap);
}

/* Moves what the window holds to the front of `bytes`, which may be its own buffer. */
static void move_to(struct window *window, u8 *bytes)
{
    window->bytes = memmove(bytes, window->bytes + window->start, held(window));
    window->end = held(window);
    window->start = 0;
}

void record_stream_init(struct record_stream *stream, struct source *source,
                        struct record_range range, const struct resync *resync,
                        struct corruption_log *corruption)
{
    *stream = (struct record_stream){
        .source = source,
        .range = range,
        .corruption = corruption,
        .resync = resync,
        .swap = resync->header->swap,
        .read_size = WINDOW_SIZE,
        .outer.bytes = mem_alloc(WINDOW_SIZE, 1),
        .inner_buffer = shared_window_allocate(WINDOW_SIZE),
    };
    stream->inner.bytes = stream->inner_buffer->buffer;
}

void record_stream_deinit(struct record_stream *stream)
{
    free(stream->outer.bytes);
    shared_window_release(stream->inner_buffer);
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
        move_to(outer, outer->bytes);
        size_t room = MIN(WINDOW_SIZE - outer->end, unread(stream));
        room = MIN(room, MAX(stream->read_size, size));
        stream->read_size = MIN(2 * stream->read_size, WINDOW_SIZE);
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
    corruption_log_add(stream->corruption, (struct corruption){stream->source->name, cause, offset,
                                                               end - offset, true});
    stream->ended = stream->is_cut_short = true;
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
        stop(stream, offset, "the file is truncated");
    else if (mid_record)
        stop(stream, offset, PAST_THE_END);
    stream->ended = true;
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

/*
 * Corruption seldom begins just at a header. So if the bytes after the window's first record are no
 * header, that record may be corrupt too, and is used only if it stands up to every check.
 */
static ALWAYS_INLINE bool is_end_corrupt(const struct record_stream *stream,
                                         const struct window *window, u32 type, size_t size)
{
    const u8 *start = window->bytes + window->start;
    struct cursor rest = {start + size, held(window) - size, stream->swap, false};
    struct raw_record next;
    bool has_next = record_read_header(&rest, &next);
    if (has_next && (record_type_is_known(next.type) || !record_type_is_known(type)))
        return false;
    if (rest.overrun || type == RECORD_AUXTRACE || type == RECORD_TRACING_DATA)
        return false;
    return !resync_is_sound(stream->resync, (struct span){start, size});
}

static void suspect(struct record_stream *stream, struct window *window)
{
    window->is_suspect = true;
    if (window == &stream->inner)
        stream->inner_corruption =
            (struct corruption){.file = stream->source->name,
                                .cause = "a compressed record holds a corrupt record",
                                .offset = stream->compressed_offset};
}

/*
 * Passes over what a suspect window holds before its next run of records, and counts that in
 * `*skipped`. Clears the suspicion if it finds one.
 */
static void skip_to_run(struct record_stream *stream, struct window *window, bool is_end,
                        u64 *skipped)
{
    struct span bytes = {window->bytes + window->start, held(window)};
    size_t size;
    window->is_suspect = !resync_find(stream->resync, bytes, is_end, &size);
    /* A sample that has lost only its header cannot have hidden any other record. */
    bool is_one_sample =
        !window->is_suspect && !*skipped &&
        resync_is_sample_without_header(stream->resync, (struct span){bytes.bytes, size});
    stream->has_missing_record |= size && !is_one_sample;
    window->start += size;
    *skipped += size;
}

static void log_skipped(struct record_stream *stream, struct corruption *corruption)
{
    if (corruption->skipped)
        corruption_log_add(stream->corruption, *corruption);
    *corruption = (struct corruption){0};
}

/* The zstd stream cannot go on. What it has given so far is still in the inner window. */
static void abandon_zstd(struct record_stream *stream, const char *cause, u64 offset, u64 skipped)
{
    decompressor_destroy(stream->decompressor);
    stream->decompressor = NULL;
    stream->may_yield_more = false;
    stream->has_missing_record = true;
    stream->undecodable = (struct corruption){stream->source->name, cause, offset, skipped, false};
}

/* A shared buffer is filled to its end, and then what is left in it moves to a new one. */
static void make_inner_room(struct record_stream *stream)
{
    struct window *inner = &stream->inner;
    struct shared_window *old = stream->inner_buffer;
    if (!stream->shares_inner) {
        move_to(inner, inner->bytes);
    } else if (inner->end == old->bytes.size) {
        stream->inner_buffer = shared_window_allocate(SHARED_WINDOW_SIZE);
        move_to(inner, stream->inner_buffer->buffer);
        shared_window_release(old);
    }
}

static void decompress_more(struct record_stream *stream)
{
    struct window *inner = &stream->inner;
    make_inner_room(stream);
    size_t size = stream->inner_buffer->bytes.size;
    inner->end += decompressor_run(stream->decompressor, &stream->compressed,
                                   inner->bytes + inner->end, size - inner->end);
    stream->may_yield_more = inner->end == size;

    const char *fault = decompressor_fault(stream->decompressor);
    if (fault && decompressor_met_bomb(stream->decompressor)) {
        stop(stream, stream->compressed_offset, fault);
        stream->may_yield_more = false;
    } else if (fault) {
        abandon_zstd(stream, fault, stream->compressed_offset,
                     outer_offset(stream) - stream->compressed_offset);
    }
}

/* False if it needs more bytes to tell where the records go on. */
static bool resync_inner(struct record_stream *stream)
{
    struct window *inner = &stream->inner;
    bool is_end = !stream->decompressor || (stream->ended && !stream->may_yield_more);
    if (!resync_is_possible(stream->resync)) {
        if (!stream->ended)
            stop(stream, stream->compressed_offset, stream->inner_corruption.cause);
        *inner = (struct window){.bytes = inner->bytes};
        stream->may_yield_more = false;
        return false;
    }
    if (is_end || held(inner) >= RESYNC_LOOKAHEAD)
        skip_to_run(stream, inner, is_end, &stream->inner_corruption.skipped);
    inner->is_suspect &= !is_end;
    /* Unless a checksum shows that zstd gave back what it was given, its history is corrupt. */
    bool is_verified =
        stream->has_checksum && stream->decompressor && decompressor_is_whole(stream->decompressor);
    stream->is_garbled |= !inner->is_suspect && stream->inner_corruption.skipped &&
                          !stream->is_new_frame && !is_verified;
    stream->is_new_frame &= inner->is_suspect;
    if (!inner->is_suspect)
        log_skipped(stream, &stream->inner_corruption);
    return !inner->is_suspect;
}

static bool next_inner(struct record_stream *stream, struct raw_record *record)
{
    struct window *inner = &stream->inner;
    for (;;) {
        if (unlikely(inner->is_suspect) && resync_inner(stream) && stream->has_missing_record)
            return false;
        if (!inner->is_suspect) {
            struct cursor bytes = front(inner, stream->swap);
            size_t size = record_read_header(&bytes, record);
            bool is_whole = !bytes.overrun && size <= held(inner);
            if (unlikely(is_whole &&
                         (!size || is_end_corrupt(stream, inner, record->type, size)))) {
                suspect(stream, inner);
                continue;
            }
            if (is_whole) {
                take_body(inner, size, stream->swap, record);
                record->offset = stream->compressed_offset;
                record->is_inner = true;
                record->is_garbled = stream->is_garbled;
                return true;
            }
        }
        if (!stream->may_yield_more)
            return false;
        decompress_more(stream);
    }
}

static void open_compressed(struct record_stream *stream, struct raw_record *record)
{
    u64 whole_size = RECORD_HEADER_SIZE + record->body.left;
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&record->body) : record->body.left;
    stream->compressed = cursor_bytes(&record->body, size);
    stream->compressed_offset = record->offset;
    stream->is_compressed = true;
    stream->is_unflushed = whole_size >= FULL_COMPRESSED_RECORD;

    if (stream->undecodable.cause) {
        if (codec_of(stream->compressed) != CODEC_ZSTD || stream->restarts++ >= RESTART_LIMIT) {
            if (!stream->undecodable.skipped)
                stream->undecodable.offset = record->offset;
            stream->undecodable.skipped += whole_size;
            stream->has_missing_record = true;
            return;
        }
        log_skipped(stream, &stream->undecodable);
        stream->inner.start = stream->inner.end;
        stream->is_garbled = false;
        stream->is_new_frame = true;
        suspect(stream, &stream->inner); /* a frame need not begin with a whole record */
    }
    if (record->body.overrun) {
        abandon_zstd(stream, "a compressed record is corrupt", record->offset, whole_size);
        return;
    }
    stream->may_yield_more = true;
    if (!stream->decompressor) {
        stream->decompressor = decompressor_create(CODEC_ZSTD);
        stream->has_checksum =
            stream->compressed.size > ZSTD_DESCRIPTOR_OFFSET &&
            (stream->compressed.bytes[ZSTD_DESCRIPTOR_OFFSET] & ZSTD_HAS_CHECKSUM);
    }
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
    const char *cause = "text is mixed in with the records, probably because perf's stderr was "
                        "redirected to the same file or pipe";
    corruption_log_add(stream->corruption, (struct corruption){stream->source->name, cause,
                                                               outer_offset(stream), size, false});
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
        stop(stream, offset, "the data that follows a record is truncated");
}

bool record_stream_tell(const struct record_stream *stream, u64 *offset)
{
    *offset = outer_offset(stream);
    return !stream->payload_left && !stream->outer.is_suspect && !stream->is_compressed &&
           !stream->has_missing_record && !stream->ended;
}

void record_stream_skip(struct record_stream *stream, u64 size)
{
    size_t near = MIN(size, held(&stream->outer));
    stream->outer.start += near;
    if (source_skip(stream->source, size - near))
        stream->read_size = READ_AFTER_JUMP;
}

struct shared_window *record_stream_peek_inner(struct record_stream *stream, struct span *bytes)
{
    const struct window *inner = &stream->inner;
    if (stream->payload_left || stream->has_missing_record || inner->is_suspect ||
        stream->is_garbled)
        return NULL;
    stream->shares_inner = true;
    *bytes = (struct span){inner->bytes + inner->start, held(inner)};
    return stream->inner_buffer;
}

void record_stream_skip_inner(struct record_stream *stream, size_t size)
{
    stream->inner.start += size;
}

bool record_stream_take_back(struct record_stream *stream, struct cursor surplus)
{
    struct raw_record record;
    struct cursor header = surplus;
    size_t size = record_read_header(&header, &record);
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

/* Goes on from the next run of records. Without one, the rest of the file is lost to `cause`. */
static void resync_outer(struct record_stream *stream, const char *cause)
{
    struct window *outer = &stream->outer;
    struct corruption corruption = {
        .file = stream->source->name, .cause = cause, .offset = outer_offset(stream)};
    outer->is_suspect = true;
    for (bool is_end = !resync_is_possible(stream->resync); outer->is_suspect && !is_end;) {
        is_end = !fill(stream, RESYNC_LOOKAHEAD);
        skip_to_run(stream, outer, is_end, &corruption.skipped);
    }
    if (outer->is_suspect) {
        stop(stream, corruption.offset, cause);
        return;
    }
    /* No more than a header is too little to have been a part of the zstd stream. */
    if (stream->decompressor && corruption.skipped > RECORD_HEADER_SIZE)
        abandon_zstd(stream, "compressed data cannot be decoded after a corrupt part", 0, 0);
    log_skipped(stream, &corruption);
}

/* For a record that runs past the end: whether its size is wrong, and the file is not cut there. */
static bool has_records_within(const struct record_stream *stream, u32 type, size_t size)
{
    bool all_is_there = stream->range.end != UNTIL_EOF && !unread(stream);
    /* Up to a cut, the records in a stack copy would look just like the file's own. */
    bool may_be_cut = !all_is_there && (type != RECORD_SAMPLE || size % sizeof(u64) == 0);
    if (may_be_cut && resync_may_hold_any_bytes(stream->resync, type))
        return false;
    struct span rest = {stream->outer.bytes + stream->outer.start, held(&stream->outer)};
    size_t skipped;
    return resync_is_possible(stream->resync) && resync_find(stream->resync, rest, true, &skipped);
}

static bool next_outer(struct record_stream *stream, struct raw_record *record)
{
    struct window *outer = &stream->outer;
    record->offset = outer_offset(stream);
    record->is_inner = record->is_garbled = false;
    if (!fill(stream, RECORD_HEADER_SIZE)) {
        reach_end(stream, record->offset);
        return false;
    }
    struct cursor bytes = front(outer, stream->swap);
    size_t size = record_read_header(&bytes, record);
    if (unlikely(!size || outer->is_suspect)) {
        if (size || !skip_stray_text(stream))
            resync_outer(stream, CORRUPT_RECORD);
        return false;
    }
    if (unlikely(!fill(stream, size + RECORD_HEADER_SIZE)) && held(outer) < size) {
        if (has_records_within(stream, record->type, size))
            resync_outer(stream, PAST_THE_END);
        else
            reach_end(stream, record->offset);
        return false;
    }
    if (unlikely(is_end_corrupt(stream, outer, record->type, size))) {
        resync_outer(stream, CORRUPT_RECORD);
        return false;
    }
    take_body(outer, size, stream->swap, record);
    if (record->type < FIRST_TOOL_RECORD)
        return true;
    if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) {
        open_compressed(stream, record);
        return false;
    }
    stream->payload_left = record->payload_size = record_payload_size(record);
    /* The records of this round are still in the inner window, so it cannot end yet. */
    return record->type != RECORD_FINISHED_ROUND || !stream->inner.is_suspect;
}

struct span record_stream_peek(struct record_stream *stream)
{
    fill(stream, RECORD_HEADER_SIZE);
    return (struct span){stream->outer.bytes + stream->outer.start, held(&stream->outer)};
}

void record_stream_suspect(struct record_stream *stream, const struct raw_record *record)
{
    if (resync_is_possible(stream->resync))
        suspect(stream, record->is_inner ? &stream->inner : &stream->outer);
}

static void finish(struct record_stream *stream)
{
    stream->is_unflushed &= stream->decompressor && !stream->is_cut_short;
    if (held(&stream->inner) && stream->decompressor && !stream->is_cut_short &&
        !stream->is_unflushed)
        stop(stream, outer_offset(stream), "the compressed data ends in the middle of a record");
    log_skipped(stream, &stream->undecodable);
}

bool record_stream_next(struct record_stream *stream, struct raw_record *record)
{
    if (unlikely(stream->payload_left))
        skip_payload(stream);
    for (;;) {
        /* What zstd gave before it failed comes before the loss. */
        bool inner_is_first = !stream->has_missing_record || !stream->decompressor;
        if (stream->is_compressed && inner_is_first && next_inner(stream, record))
            return true;
        if (unlikely(stream->has_missing_record)) {
            stream->has_missing_record = false;
            *record = (struct raw_record){.type = RECORD_MISSING};
            return true;
        }
        if (unlikely(stream->ended)) {
            finish(stream);
            return false;
        }
        if (next_outer(stream, record))
            return true;
    }
}
