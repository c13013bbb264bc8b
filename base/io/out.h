/*
 * An output buffer. A zeroed one collects text in memory; out_init_file() makes one that drains
 * into a file. The first failed write is remembered and later ones are dropped, so writers check
 * nothing and the owner asks out_flush().
 */
#pragma once

#include "base/base.h"

#include <string.h>

struct out {
    char *bytes;
    size_t size, capacity;
    bool to_file;
    int fd;
    int failure;      /* an errno, or 0 */
    _Atomic u64 sent; /* to the file, counting a write that is under way or that failed */
};

void out_init_file(struct out *out, int fd);

/* Neither flushes nor closes. */
void out_deinit(struct out *out);

/* Returns 0, or the errno of the first failed write. */
int out_flush(struct out *out);

void out_make_room(struct out *out, size_t size);

/* Space for `size` more bytes. The caller fills some of it and adds that to out->size. */
static inline char *out_room(struct out *out, size_t size)
{
    if (unlikely(!out->bytes || size > out->capacity - out->size))
        out_make_room(out, size);
    return out->bytes + out->size;
}

static inline void out_bytes(struct out *out, const void *bytes, size_t size)
{
    if (size)
        memcpy(out_room(out, size), bytes, size);
    out->size += size;
}

static inline void out_char(struct out *out, char c)
{
    *out_room(out, 1) = c;
    out->size++;
}

static inline void out_text(struct out *out, const char *text)
{
    out_bytes(out, text, strlen(text));
}

/* out_bytes() for what is too large to be worth copying into a file's buffer. */
void out_large(struct out *out, struct span bytes);

void out_repeat(struct out *out, char c, size_t count);
void out_decimal(struct out *out, u64 value);
PRINTF_LIKE(2) void out_printf(struct out *out, const char *format, ...);

/* What a memory buffer holds, as a string that is valid until the next write. */
static inline const char *out_string(struct out *out)
{
    *out_room(out, 1) = '\0';
    return out->bytes;
}

/* The same as bytes. */
static inline struct span out_span(struct out *out)
{
    const char *bytes = out_string(out);
    return (struct span){(const u8 *)bytes, out->size};
}

/* Empties a memory buffer for its next use. */
static inline struct out *out_reset(struct out *out)
{
    out->size = 0;
    return out;
}

/* Writes all of the bytes without a buffer. Returns 0 or an errno value. */
int write_all(int fd, const void *bytes, size_t size);
