/* A record as the file frames it: a header, a body, and for two types a payload after that. */
#pragma once

#include "base/cursor.h"
#include "parser/perfdata/format.h"

/* Its body is borrowed, and is valid until the stream that gave it is next used. */
struct raw_record {
    u32 type;
    u16 misc;
    struct cursor body;
    bool is_inner;    /* it was in a compressed record */
    bool is_garbled;  /* it came after corrupt bytes in a zstd stream, so any field may be wrong */
    u64 offset;       /* in the file; for an inner record, that of the compressed one */
    u64 payload_size; /* of the bytes that follow the record and belong to it */
};

/* Decodes a header, and returns the size of the whole record, or 0 if this is no header. */
static ALWAYS_INLINE size_t record_read_header(struct cursor *bytes, struct raw_record *record)
{
    record->type = cursor_u32(bytes);
    record->misc = cursor_u16(bytes);
    record->payload_size = 0;
    u16 size = cursor_u16(bytes);
    bool plausible = record->type && record->type <= LAST_PLAUSIBLE_RECORD;
    return plausible && size >= RECORD_HEADER_SIZE ? size : 0;
}

static inline bool record_type_is_known(u32 type)
{
    return type <= LAST_KNOWN_KERNEL_RECORD ||
           (type >= FIRST_TOOL_RECORD && type <= LAST_KNOWN_TOOL_RECORD);
}

/* Returns the size of the record at `at`, or 0 if no header of a known type is there. */
static ALWAYS_INLINE size_t record_size_at(struct span bytes, size_t at)
{
    struct cursor rest = {.at = bytes.bytes, .left = bytes.size};
    struct raw_record record;
    cursor_skip(&rest, at);
    size_t size = record_read_header(&rest, &record);
    return record_type_is_known(record.type) ? size : 0;
}

static inline u64 record_payload_size(const struct raw_record *record)
{
    struct cursor body = record->body;
    if (record->type == RECORD_TRACING_DATA)
        return cursor_u32(&body);
    return record->type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
}
