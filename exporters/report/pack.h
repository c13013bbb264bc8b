/*
 * Embeds data in the page, where page/unpack.js reads it. A pack is a JSON object, a NUL, and the
 * bytes of its columns, all gzipped and in base64. So no text from an input ever appears in the
 * HTML.
 *
 * A column is a list of unsigned LEB128 numbers. In the JSON it appears as [OFFSET, COUNT].
 */
#pragma once

#include "base/containers/vec.h"
#include "base/pool.h"
#include "exporters/common/json.h"

#define LONGEST_LEB128 10

typedef VEC(struct pack_part *) pack_parts;

struct pack {
    struct json json; /* the caller adds members to its object */
    struct pool *pool;
    struct out text, columns; /* what is not yet in a part */
    size_t column_bytes;      /* in the parts of columns */

    /* Both are compressed in parts, on the pool, while more is being added. */
    pack_parts text_parts, column_parts;
    struct job_group compressed;
};

void pack_begin(struct pack *pack, struct pool *pool);

/* Writes the pack as an HTML element of this class, and frees its buffers. */
void pack_end(struct pack *pack, struct out *out, const char *class);

/* Starts to compress the JSON so far, if there is much. Call it often while adding a lot. */
void pack_flush_text(struct pack *pack);

/* The caller must then call pack_number() `count` times. */
void pack_begin_column(struct pack *pack, const char *key, size_t count);

static inline void pack_number(struct pack *pack, u64 number)
{
    u8 *start = (u8 *)out_room(&pack->columns, LONGEST_LEB128), *at = start;
    for (; number >= 0x80; number >>= 7)
        *at++ = number | 0x80;
    *at++ = number;
    pack->columns.size += at - start;
}

/* Packs a column with a number for each item: pack_column(pack, "line", f, frames, f->line). */
#define pack_column(pack, key, item, vec, number)   \
    do {                                            \
        pack_begin_column(pack, key, (vec)->count); \
        vec_foreach (item, vec)                     \
            pack_number(pack, number);              \
    } while (0)

/* Encodes an id that may be NO_ID, which becomes 0. */
static inline u32 plus_one(u32 id)
{
    return id + 1;
}
