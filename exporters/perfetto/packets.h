/*
 * Writes the packets of a Perfetto trace, all in one sequence. Texts are interned: each is written
 * once, in the packet that first uses it.
 *
 * The format has hundreds of messages, of which a dozen are needed. So this encodes fields by their
 * numbers, and no code is generated from the schema. Nothing here fails.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/io/out.h"

/* The fields of TracePacket. */
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_PERF_SAMPLE = 66,
};

/* The fields of InternedData. Each is a table whose items have their id in field INTERNED_ID. */
enum interned_table {
    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_FUNCTION_NAMES = 5,
    INTERNED_FRAMES = 6,
    INTERNED_CALLSTACKS = 7,
    INTERNED_MAPPING_PATHS = 17,
    INTERNED_MAPPINGS = 19,
    INTERNED_ANNOTATION_VALUES = 29,
    INTERNED_TABLE_COUNT
};

#define INTERNED_ID 1

struct packet_writer {
    struct out *out;
    struct out packet;   /* the fields of the packet that is being built */
    struct out interned; /* what that packet is the first to use */
    struct interner texts[INTERNED_TABLE_COUNT];
    struct out scratch;
    bool has_packets;
};

/* `out` is borrowed. */
void packet_writer_init(struct packet_writer *writer, struct out *out);
void packet_writer_deinit(struct packet_writer *writer);

/* Writes the packet that has been built, and starts an empty one. */
void packet_send(struct packet_writer *writer);

/* The id of a text in one of the tables of texts. The text is escaped as it is written. */
u64 packet_intern(struct packet_writer *writer, enum interned_table table, const char *text);

/* The same for text that is escaped already. */
u64 packet_intern_escaped(struct packet_writer *writer, enum interned_table table,
                          const char *text);

/* These add a field to a message in a memory buffer. */
void field_number(struct out *message, u32 field, u64 value);
void field_text(struct out *message, u32 field, const char *text);

/* The fields that are added between these two calls form a nested message. */
size_t field_begin(struct out *message, u32 field);
void field_end(struct out *message, size_t start);
