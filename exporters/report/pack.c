#include "exporters/report/pack.h"

#include "base/io/gzip.h"

#define PART_SIZE (256 * KIB)
#define FLUSHED_SIZE (8 * PART_SIZE)

struct pack_part {
    struct out plain;
    struct gzip_piece piece;
};

void pack_begin(struct pack *pack, struct pool *pool)
{
    *pack = (struct pack){.pool = pool};
    json_init(&pack->json, &pack->text);
    json_begin_object(&pack->json, NULL);
}

static void compress_part(void *argument)
{
    struct pack_part *part = argument;
    gzip_piece_compress(&part->piece, &part->plain);
    out_deinit(&part->plain);
}

/* Empties `plain`. */
static void add_parts(struct pack *pack, pack_parts *parts, struct out *plain)
{
    for (size_t at = 0; at < plain->size; at += PART_SIZE) {
        struct pack_part *part = NEW(struct pack_part);
        out_bytes(&part->plain, plain->bytes + at, MIN(plain->size - at, PART_SIZE));
        vec_push(parts, part);
        pool_submit(pack->pool, &pack->compressed, compress_part, part);
    }
    out_reset(plain);
}

void pack_flush_text(struct pack *pack)
{
    if (pack->text.size < FLUSHED_SIZE)
        return;
    pool_wait(pack->pool, &pack->compressed); /* so that the parts do not pile up */
    add_parts(pack, &pack->text_parts, &pack->text);
}

void pack_begin_column(struct pack *pack, const char *key, size_t count)
{
    if (pack->columns.size >= PART_SIZE) {
        pack->column_bytes += pack->columns.size;
        add_parts(pack, &pack->column_parts, &pack->columns);
    }
    json_begin_array(&pack->json, key);
    json_number(&pack->json, NULL, pack->column_bytes + pack->columns.size);
    json_number(&pack->json, NULL, count);
    json_end_array(&pack->json);
}

static void write_base64(struct out *out, const u8 *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = (size + 2) / 3 * 4, padding = length / 4 * 3 - size;
    char *text = out_room(out, length);
    for (size_t at = 0; at < size; at += 3, text += 4) {
        u32 group = (u32)bytes[at] << 16 | (at + 1 < size ? (u32)bytes[at + 1] << 8 : 0) |
                    (at + 2 < size ? bytes[at + 2] : 0);
        text[0] = digits[group >> 18];
        text[1] = digits[group >> 12 & 0x3f];
        text[2] = digits[group >> 6 & 0x3f];
        text[3] = digits[group & 0x3f];
    }
    memset(text - padding, '=', padding);
    out->size += length;
}

/* Frees the parts. */
static void append_parts(struct gzip_stream *stream, pack_parts *parts)
{
    vec_foreach (part, parts) {
        gzip_stream_append(stream, &(*part)->piece);
        out_deinit(&(*part)->piece.bytes);
        free(*part);
    }
    vec_deinit(parts);
}

void pack_end(struct pack *pack, struct out *out, const char *class)
{
    json_end_object(&pack->json);
    out_char(&pack->text, '\0');
    add_parts(pack, &pack->column_parts, &pack->columns);
    add_parts(pack, &pack->text_parts, &pack->text);
    pool_wait(pack->pool, &pack->compressed);

    struct out packed = {0};
    struct gzip_stream stream;
    gzip_stream_begin(&stream, &packed);
    append_parts(&stream, &pack->text_parts);
    append_parts(&stream, &pack->column_parts);
    gzip_stream_end(&stream);

    out_printf(out, "<script type=\"text/plain\" class=\"%s\">", class);
    write_base64(out, (const u8 *)packed.bytes, packed.size);
    out_text(out, "</script>\n");
    out_deinit(&packed);
    out_deinit(&pack->text);
    out_deinit(&pack->columns);
}
