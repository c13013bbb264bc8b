/*
 * Cuts a file's bytes into records. It knows their framing and nothing of their meaning: it opens
 * compressed records and steps over payloads that lie outside a record's size. Where the framing
 * breaks, it has `resync` find the next sound records, and delivers a RECORD_MISSING before them.
 *
 *     source ──▶ outer window ──▶ record
 *                     └─ compressed record ──zstd──▶ inner window ──▶ record
 *
 * One zstd stream runs through all of a file's compressed records, and an inner record may begin
 * in one and end in a later one, with plain records between them. Each part of that stream refers
 * to the parts before it, so after a loss only plain records can be read until a new frame begins.
 */
#pragma once

#include "parser/perfdata/framing/corruption.h"
#include "parser/perfdata/framing/resync.h"
#include "parser/perfdata/framing/shared_window.h"
#include "parser/source.h"

#define UNTIL_EOF UINT64_MAX

struct record_range {
    u64 start, end;
    bool unfinished; /* the recorder never came back to say where the end is */
};

struct window {
    u8 *bytes;
    size_t start, end;
    bool is_suspect; /* `start` may not be the start of a record */
};

struct record_stream {
    struct source *source;
    struct record_range range;
    struct corruption_log *corruption;
    const struct resync *resync;
    bool swap;
    bool ended;              /* the file has ended, though `inner` may still hold records */
    bool is_cut_short;       /* the file ended early */
    bool has_missing_record; /* a RECORD_MISSING is to be delivered next */
    struct window outer, inner;
    struct shared_window *inner_buffer;
    bool shares_inner; /* others may have kept bytes of that buffer, so those must not move */
    u64 payload_left;
    size_t
        read_size; /* is small after a skip beyond the outer window, and doubles with each read */

    struct decompressor *decompressor;
    struct span compressed; /* what the decompressor has yet to consume, in the outer window */
    u64 compressed_offset;
    bool may_yield_more;
    bool is_compressed;
    bool has_checksum; /* the zstd frame ends with one, as those of perf do not */
    bool is_new_frame; /* after a loss, and none of its records has been found yet */
    bool is_garbled;   /* zstd has given corrupt bytes, and will copy from them again */
    struct corruption inner_corruption; /* skipped so far while `inner` is suspect */
    struct corruption undecodable;      /* likewise, while there is no zstd stream to continue */
    unsigned restarts;

    /*
     * The last compressed record was full. perf then leaves the rest of its output in zstd until it
     * has more to compress, and never writes it if the recording ends first.
     */
    bool is_unflushed;
};

/* The source must stand at range.start. */
void record_stream_init(struct record_stream *stream, struct source *source,
                        struct record_range range, const struct resync *resync,
                        struct corruption_log *corruption);
void record_stream_deinit(struct record_stream *stream);

/* The first bytes of the range, as many as fit in the window. Only before the first record. */
struct span record_stream_peek(struct record_stream *stream);

/* False at the end. If that was not a clean end, the corruption log says so. */
bool record_stream_next(struct record_stream *stream, struct raw_record *record);

/*
 * Gives the offset of the next record. Returns false unless that is simply the next header in the
 * file, as it is not while the stream has compressed records or a corrupt part to deal with.
 */
bool record_stream_tell(const struct record_stream *stream, u64 *offset);

/* Passes over sound records that have been read by other means, from that offset on. */
void record_stream_skip(struct record_stream *stream, u64 size);

/*
 * The counterparts of those two for compressed data. If the next records are plainly those that
 * have been decompressed, the first gives their bytes, and returns the window that has them. That
 * part of the window will not change. Otherwise it returns NULL.
 */
struct shared_window *record_stream_peek_inner(struct record_stream *stream, struct span *bytes);
void record_stream_skip_inner(struct record_stream *stream, size_t size);

/*
 * `surplus` is the unused end of the last record. If it begins like a record, the last record's
 * size was wrong. Reading then goes on from `surplus`, and the result is true.
 */
bool record_stream_take_back(struct record_stream *stream, struct cursor surplus);

/* Says that the last record's size may have been wrong, so what follows is checked by resync. */
void record_stream_suspect(struct record_stream *stream, const struct raw_record *record);

/* Where the last record's payload lies in a seekable source, and how much of it is there. */
u64 record_stream_find_payload(const struct record_stream *stream, u64 *size);

/* Appends up to `limit` bytes of the last record's payload to a memory buffer. */
void record_stream_read_payload(struct record_stream *stream, struct out *into, size_t limit);
