/*
 * The bytes of one input file, wherever they come from: a file, a pipe or standard input, and
 * compressed as a whole or not. Reading is sequential; seeking works once `seekable` is set. A read
 * that fails looks like the end of the file, and sets `fault`. If a file is overwritten while it is
 * open, base/io/file_watch.h reports that once it is closed.
 */
#pragma once

#include "base/error.h"
#include "base/io/out.h"

#include <sys/stat.h>

struct source {
    char *name; /* for messages */
    bool seekable;
    u64 size; /* when seekable */
    u64 offset;
    u64 created, modified; /* in nanoseconds since 1970; 0 if unknown */
    const char *fault;     /* why the bytes ended early, or NULL */

    int fd;
    bool owns_fd;
    struct stat status; /* of a regular file as it was opened; otherwise zero */
    u64 tail_digest;    /* of its last bytes at that time */
    u64 base;           /* where offset 0 lies in a seekable descriptor */
    struct decompressor *decompressor;
    struct out packed; /* what the decompressor reads from */
    struct span packed_left;
    u64 packed_size;   /* the compressed bytes read so far */
    struct out probes; /* the sampled parts of a stream, kept for source_digest() */
    u64 next_probe;    /* the offset of the first such part that is not yet complete */
    u8 peeked[16];     /* read from a stream, but not yet delivered */
    size_t peeked_size;
};

/* "-" is standard input. The source needs source_close() even after a failure. */
struct error *source_open(struct source *source, const char *path);
void source_close(struct source *source);

/* The first bytes, up to 16, without consuming them. Only before the first read. */
struct span source_peek(struct source *source);

/* Returns less than `size` only at the end. */
size_t source_read(struct source *source, void *into, size_t size);

/* Lifts the decompressor's limit on expansion, for a reader that calls source_check_can_hold(). */
void source_allow_any_expansion(struct source *source);

/* Returns an error if base/budget.h does not allow holding `size` bytes for what has been read. */
struct error *source_check_can_hold(const struct source *source, u64 size);

/* The error for a source that has ended early because it expands too much, or NULL. */
struct error *source_check_is_no_bomb(const struct source *source);

/*
 * A digest of the unpacked bytes, whether they came from a file or a stream, once all are read. It
 * takes in the first 64 KiB, and from there on small parts that lie ever further apart.
 */
u64 source_digest(struct source *source);

/* Passes over bytes, and returns how many there were. */
u64 source_skip(struct source *source, u64 size);

/* Copies a stream into a temporary file. Only before the first read. */
struct error *source_make_seekable(struct source *source);

static inline void source_seek(struct source *source, u64 offset)
{
    source->offset = offset;
}

/* Fills a memory buffer with a part of a seekable source. False if not all of it is there. */
bool source_read_part(struct source *source, u64 offset, u64 size, struct out *into);
