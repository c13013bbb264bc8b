/*
 * Writes events and the bodies of records for the parser's tests, in either byte order. The numbers
 * and offsets come from <linux/perf_event.h>, and not from the parser's own format.h.
 */
#pragma once

#include "parser/perfdata/header/event.h"
#include "tests/unit/unit.h"

#include <linux/perf_event.h>

/* The position of sample_id_all among the bit-fields of perf_event_attr. */
#define SAMPLE_ID_ALL_BIT 18

struct writer {
    bool is_big_endian;
    size_t size;
    u8 bytes[2048];
};

static inline void put(struct writer *writer, u64 value, size_t size)
{
    assert_true(size <= sizeof value && writer->size + size <= sizeof writer->bytes);
    for (size_t i = 0; i < size; i++)
        writer->bytes[writer->size++] = value >> 8 * (writer->is_big_endian ? size - 1 - i : i);
}

static inline void put_u64(struct writer *writer, u64 value)
{
    put(writer, value, sizeof(u64));
}

static inline void put_u32_pair(struct writer *writer, u32 first, u32 second)
{
    put(writer, first, sizeof(u32));
    put(writer, second, sizeof(u32));
}

static inline void put_bytes(struct writer *writer, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        put(writer, ((const u8 *)bytes)[i], 1);
}

/* The kernel ends a string with a NUL, and pads it to a whole word. */
static inline void put_string(struct writer *writer, const char *text)
{
    put_bytes(writer, text, strlen(text) + 1);
    while (writer->size % sizeof(u64))
        put(writer, 0, 1);
}

static inline struct cursor written(const struct writer *writer)
{
    return cursor_over((struct span){writer->bytes, writer->size},
                       writer->is_big_endian != HOST_IS_BIG_ENDIAN);
}

/*
 * A cursor over a copy of the first `size` bytes, so that a sanitizer catches any read beyond them.
 * The caller frees `*copy`.
 */
static inline struct cursor truncated(const struct writer *writer, size_t size, u8 **copy)
{
    *copy = mem_alloc(MAX(size, 1), 1);
    memcpy(*copy, writer->bytes, size);
    return cursor_over((struct span){*copy, size}, written(writer).swap);
}

#define PUT_ATTR_FIELD(writer, attr, field)                    \
    ((writer)->size = offsetof(struct perf_event_attr, field), \
     put(writer, (attr)->field, sizeof(attr)->field))

/* Adds an event with one id, as a recording in that byte order would describe it. */
static inline void add_event(struct perf_events *events, const struct perf_event_attr *attr, u64 id,
                             bool is_big_endian)
{
    struct writer bytes = {.is_big_endian = is_big_endian}, ids = bytes;
    PUT_ATTR_FIELD(&bytes, attr, sample_period);
    PUT_ATTR_FIELD(&bytes, attr, sample_type);
    PUT_ATTR_FIELD(&bytes, attr, read_format);

    /* The bit-fields follow read_format. A big-endian compiler fills each byte from the top. */
    unsigned bit = is_big_endian ? 7 - SAMPLE_ID_ALL_BIT % 8 : SAMPLE_ID_ALL_BIT % 8;
    bytes.bytes[bytes.size + SAMPLE_ID_ALL_BIT / 8] = attr->sample_id_all << bit;

    PUT_ATTR_FIELD(&bytes, attr, branch_sample_type);
    PUT_ATTR_FIELD(&bytes, attr, sample_regs_user);
    PUT_ATTR_FIELD(&bytes, attr, sample_regs_intr);
    bytes.size = sizeof *attr;
    put_u64(&ids, id);
    perf_events_add(events, written(&bytes), written(&ids));
}
