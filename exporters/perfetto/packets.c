#include "exporters/perfetto/packets.h"

#include "base/text.h"

#define TRACE_PACKET 1
#define INTERNED_TEXT 2
#define SEQUENCE_ID 1
#define LONGEST_VARINT 10

enum { WIRE_VARINT = 0, WIRE_LENGTH_DELIMITED = 2 };
enum { SEQUENCE_STATE_CLEARED = 1, SEQUENCE_NEEDS_STATE = 2 };

static size_t encode_varint(char *bytes, u64 value)
{
    size_t size = 0;
    for (; value > 0x7f; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    return size;
}

static void write_varint(struct out *out, u64 value)
{
    char *room = out_room(out, LONGEST_VARINT);
    out->size += encode_varint(room, value);
}

void field_number(struct out *message, u32 field, u64 value)
{
    write_varint(message, field << 3 | WIRE_VARINT);
    write_varint(message, value);
}

static void field_bytes(struct out *message, u32 field, const char *bytes, size_t size)
{
    write_varint(message, field << 3 | WIRE_LENGTH_DELIMITED);
    write_varint(message, size);
    out_bytes(message, bytes, size);
}

/* One byte is left for the length, which is enough for most messages. */
size_t field_begin(struct out *message, u32 field)
{
    write_varint(message, field << 3 | WIRE_LENGTH_DELIMITED);
    out_char(message, 0);
    return message->size;
}

void field_end(struct out *message, size_t start)
{
    char length[LONGEST_VARINT];
    size_t size = message->size - start, extra = encode_varint(length, size) - 1;
    if (extra) {
        out_room(message, extra);
        memmove(message->bytes + start + extra, message->bytes + start, size);
        message->size += extra;
    }
    memcpy(message->bytes + start - 1, length, extra + 1);
}

void field_text(struct out *message, u32 field, const char *text)
{
    size_t start = field_begin(message, field);
    text_escape(message, text, NULL);
    field_end(message, start);
}

void packet_writer_init(struct packet_writer *self, struct out *out)
{
    *self = (struct packet_writer){.out = out};
}

void packet_writer_deinit(struct packet_writer *self)
{
    out_deinit(&self->packet);
    out_deinit(&self->interned);
    out_deinit(&self->scratch);
    for (size_t i = 0; i < INTERNED_TABLE_COUNT; i++)
        interner_deinit(&self->texts[i]);
}

void packet_send(struct packet_writer *self)
{
    field_number(&self->packet, PACKET_SEQUENCE_ID, SEQUENCE_ID);
    field_number(&self->packet, PACKET_SEQUENCE_FLAGS,
                 self->has_packets ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED);
    if (self->interned.size)
        field_bytes(&self->packet, PACKET_INTERNED_DATA, self->interned.bytes, self->interned.size);
    field_bytes(self->out, TRACE_PACKET, self->packet.bytes, self->packet.size);
    out_reset(&self->packet);
    out_reset(&self->interned);
    self->has_packets = true;
}

u64 packet_intern_escaped(struct packet_writer *self, enum interned_table table, const char *text)
{
    size_t count = self->texts[table].entries.count;
    u64 id = (u64)intern(&self->texts[table], text) + 1;
    if (id > count) {
        size_t start = field_begin(&self->interned, table);
        field_number(&self->interned, INTERNED_ID, id);
        field_bytes(&self->interned, INTERNED_TEXT, text, strlen(text));
        field_end(&self->interned, start);
    }
    return id;
}

u64 packet_intern(struct packet_writer *self, enum interned_table table, const char *text)
{
    text_escape(out_reset(&self->scratch), text, NULL);
    return packet_intern_escaped(self, table, out_string(&self->scratch));
}
