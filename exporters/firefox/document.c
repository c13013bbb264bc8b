#include "exporters/firefox/document.h"

void document_begin(struct document *self, struct out *out, struct pool *pool)
{
    *self = (struct document){.pool = pool};
    json_init(&self->json, &self->text);
    gzip_stream_begin(&self->gzip, out);
}

static void compress_piece(void *argument)
{
    struct document_piece *piece = argument;
    gzip_piece_compress(&piece->compressed, &piece->text);
}

static void append_oldest_piece(struct document *self)
{
    struct document_piece *piece = &self->pieces[self->appended++ % DOCUMENT_PIECE_COUNT];
    pool_help_until(self->pool, &piece->job);
    gzip_stream_append(&self->gzip, &piece->compressed);
}

static void submit_text(struct document *self)
{
    if (self->submitted - self->appended == DOCUMENT_PIECE_COUNT)
        append_oldest_piece(self);
    struct document_piece *piece = &self->pieces[self->submitted++ % DOCUMENT_PIECE_COUNT];
    struct out spare = piece->text;
    piece->text = self->text;
    self->text = spare;
    out_reset(&self->text);
    pool_submit(self->pool, &piece->job, compress_piece, piece);
}

void document_checkpoint(struct document *self)
{
    if (self->text.size >= DOCUMENT_PIECE_SIZE)
        submit_text(self);
}

void document_finish(struct document *self)
{
    if (self->text.size)
        submit_text(self);
    while (self->appended < self->submitted)
        append_oldest_piece(self);
    gzip_stream_end(&self->gzip);
    for (size_t i = 0; i < DOCUMENT_PIECE_COUNT; i++) {
        out_deinit(&self->pieces[i].text);
        out_deinit(&self->pieces[i].compressed.bytes);
    }
    out_deinit(&self->text);
}

void column_begin(struct document *self, const char *key)
{
    out_char(json_member(&self->json, key), '[');
    self->column_is_empty = true;
}

void column_end(struct document *self)
{
    out_char(&self->text, ']');
}

void column_add_index(struct document *self, u32 index)
{
    struct out *out = column_value(self);
    if (index == NO_ID)
        out_text(out, "null");
    else
        out_decimal(out, index);
}

/* Unlike text_fixed_point(), this avoids printf, which would take most of the time. */
void column_add_fixed_point(struct document *self, u64 value, u32 decimals)
{
    struct out *out = column_value(self);
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    out_decimal(out, value / power_of_ten(decimals));
    if (!decimals)
        return;
    char *point = out_room(out, decimals + 1);
    *point = '.';
    for (u32 i = decimals; i; i--, value /= 10)
        point[i] = (char)('0' + value % 10);
    out->size += decimals + 1;
}

void column_repeat(struct document *self, const char *key, const char *value, size_t count)
{
    size_t size = strlen(value);
    column_begin(self, key);
    for (size_t i = 0; i < count; i++)
        out_bytes(column_value(self), value, size);
    column_end(self);
}
