/*
 * A gzipped JSON document with long arrays of numbers. Its text is cut into pieces that are
 * compressed on the pool's threads, so only a few of them are in memory at once. Nothing here
 * fails.
 */
#pragma once

#include "base/io/gzip.h"
#include "base/pool.h"
#include "exporters/common/json.h"

#define DOCUMENT_PIECE_SIZE (256 * KIB)
#define DOCUMENT_PIECE_COUNT 16

/* Times are written in milliseconds, which is nanoseconds with this many decimal places. */
#define MILLISECOND_DECIMALS 6

struct document {
    struct json json; /* writes to `text` */
    struct out text;
    bool column_is_empty;

    struct pool *pool;
    struct gzip_stream gzip;
    struct document_piece {
        struct out text;
        struct gzip_piece compressed;
        struct job_group job;
    } pieces[DOCUMENT_PIECE_COUNT];
    size_t submitted, appended;
};

/* `out` and the pool are borrowed. The document must not move until it is finished. */
void document_begin(struct document *document, struct out *out, struct pool *pool);

/* Writes what is left, and frees the buffers. */
void document_finish(struct document *document);

/* Starts a new piece if this one is full. Call it between the members of anything long. */
void document_checkpoint(struct document *document);

/* A column is an array of plain values, written without spaces. */
void column_begin(struct document *document, const char *key);
void column_end(struct document *document);

/* Begins a value, which the caller writes to the buffer returned. */
static inline struct out *column_value(struct document *document)
{
    if (unlikely(document->text.size >= DOCUMENT_PIECE_SIZE))
        document_checkpoint(document);
    if (!document->column_is_empty)
        out_char(&document->text, ',');
    document->column_is_empty = false;
    return &document->text;
}

/* Adds an index into some table, or null for NO_ID. */
void column_add_index(struct document *document, u32 index);

/* Adds `value` over 10 to the power of `decimals`. */
void column_add_fixed_point(struct document *document, u64 value, u32 decimals);

/* A whole column of one value, which is given as JSON. */
void column_repeat(struct document *document, const char *key, const char *value, size_t count);

/* A whole column of indexes, from one u32 member of each item of a vector. */
#define column_of_indexes(document, key, vec, member)  \
    do {                                               \
        column_begin(document, key);                   \
        vec_foreach (item_, vec)                       \
            column_add_index(document, item_->member); \
        column_end(document);                          \
    } while (0)
