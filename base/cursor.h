/*
 * Bounded reading of outside bytes in either byte order.
 *
 * A read past the end yields zero or nothing and sets `overrun`, which stays set. So a decoder
 * reads all its fields without a check between them, and asks once at the end.
 */
#pragma once

#include "base/base.h"

#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
    const u8 *at;
    size_t left;
    bool swap; /* the bytes are not in the host's order */
    bool overrun;
};

static inline struct cursor cursor_over(struct span span, bool swap)
{
    /* An empty span can be NULL, to which C does not let even 0 be added. */
    const u8 *start = span.bytes ? span.bytes : (const u8 *)"";
    return (struct cursor){.at = start, .left = span.size, .swap = swap};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->left = 0;
    cursor->overrun = true;
}

static inline struct span cursor_bytes(struct cursor *cursor, u64 size)
{
    if (unlikely(size > cursor->left)) {
        cursor_fail(cursor);
        size = 0;
    }
    struct span span = {cursor->at, size};
    cursor->at += size;
    cursor->left -= size;
    return span;
}

static inline void cursor_skip(struct cursor *cursor, u64 size)
{
    cursor_bytes(cursor, size);
}

/* The bytes of `count` items, where the count is not to be trusted. */
static inline struct span cursor_array(struct cursor *cursor, u64 count, size_t item_size)
{
    return cursor_bytes(cursor, multiply_saturating(count, item_size));
}

/* A cursor over the next `size` bytes, which this one passes. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
    struct cursor part = cursor_over(cursor_bytes(cursor, size), cursor->swap);
    part.overrun = cursor->overrun;
    return part;
}

static ALWAYS_INLINE void cursor_copy(struct cursor *cursor, void *into, size_t size)
{
    if (unlikely(size > cursor->left)) {
        cursor_fail(cursor);
        memset(into, 0, size);
        return;
    }
    memcpy(into, cursor->at, size);
    cursor->at += size;
    cursor->left -= size;
}

static inline u8 cursor_u8(struct cursor *cursor)
{
    u8 value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline u16 cursor_u16(struct cursor *cursor)
{
    u16 value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap16(value) : value;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
    u32 value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap32(value) : value;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
    u64 value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swap ? __builtin_bswap64(value) : value;
}

/* A string that ends in a NUL, borrowed from the bytes; "" if there is no NUL. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const u8 *nul = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_bytes(cursor, nul - cursor->at + 1).bytes;
}

/* A field of `size` bytes, less its padding of NULs. */
static inline struct span cursor_padded_text(struct cursor *cursor, u64 size)
{
    struct span text = cursor_bytes(cursor, size);
    text.size = text.size ? strnlen((const char *)text.bytes, text.size) : 0;
    return text;
}
