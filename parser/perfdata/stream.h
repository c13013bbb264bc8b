/*
 * Cuts a file's bytes into records. It knows their framing and nothing of their meaning: it opens
 * compressed records, steps over payloads that lie outside a record's size, and stops at the first
 * place where the framing cannot be trusted.
 *
 *     source ──▶ outer window ──▶ record
 *                     └─ compressed record ──zstd──▶ inner window ──▶ record
 *
 * One zstd stream runs through all of a file's compressed records, and an inner record may begin
 * in one and end in a later one, with plain records between them.
 */
#pragma once

#include "base/cursor.h"
#include "parser/perfdata/damage.h"
#include "parser/source.h"

#define UNTIL_EOF UINT64_MAX

struct record_range {
    u64 start, end;
    bool unfinished; /* the recorder never came back to say where the end is */
};

/* Valid until the stream is next used. */
struct raw_record {
    u32 type;
    u16 misc;
    struct cursor body;
    u64 offset;       /* in the file; for an inner record, that of the compressed one */
    u64 payload_size; /* of the bytes that follow the record and belong to it */
};

struct window {
    u8 *bytes;
    size_t start, end;
};

struct record_stream {
    struct source *source;
    struct record_range range;
    struct damage_log *damage;
    bool swap, ended;
    struct window outer, inner;
    u64 payload_left;

    struct decompressor *decompressor;
    struct span compressed; /* what the decompressor has yet to consume, in the outer window */
    u64 compressed_offset;
    bool may_yield_more;
};

/* The source must stand at range.start. */
void record_stream_init(struct record_stream *stream, struct source *source,
                        struct record_range range, bool swap, struct damage_log *damage);
void record_stream_deinit(struct record_stream *stream);

/* False at the end. If that was not a clean end, the damage log says so. */
bool record_stream_next(struct record_stream *stream, struct raw_record *record);

/*
 * For the unused end of the last record. If that begins like a record, the last one's size was
 * wrong, so reading goes on from there and the result is true.
 */
bool record_stream_take_back(struct record_stream *stream, struct cursor surplus);

/* Where the last record's payload lies in a seekable source, and how much of it is there. */
u64 record_stream_find_payload(const struct record_stream *stream, u64 *size);

/* Appends up to `limit` bytes of the last record's payload to a memory buffer. */
void record_stream_read_payload(struct record_stream *stream, struct out *into, size_t limit);
