#include "exporters/report/pack.h"

#include "base/io/gzip.h"

void pack_begin(struct pack *pack)
{
    *pack = (struct pack){0};
    json_init(&pack->json, &pack->text);
    json_begin_object(&pack->json, NULL);
}

void pack_begin_column(struct pack *pack, const char *key, size_t count)
{
    json_begin_array(&pack->json, key);
    json_number(&pack->json, NULL, pack->columns.size);
    json_number(&pack->json, NULL, count);
    json_end_array(&pack->json);
}

static void write_base64(struct out *out, const u8 *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, 3);
        u32 group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (u32)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            out_char(out, digits[group >> (18 - 6 * i) & 0x3f]);
        out_repeat(out, '=', 3 - count);
    }
}

void pack_end(struct pack *pack, struct out *out, const char *class)
{
    json_end_object(&pack->json);
    out_char(&pack->text, '\0');

    struct out packed = {0};
    struct gzip_stream stream;
    struct gzip_piece piece = {0};
    gzip_stream_begin(&stream, &packed);
    gzip_piece_compress(&piece, &pack->text);
    gzip_stream_append(&stream, &piece);
    if (pack->columns.size) {
        gzip_piece_compress(&piece, &pack->columns);
        gzip_stream_append(&stream, &piece);
    }
    gzip_stream_end(&stream);

    out_printf(out, "<script type=\"text/plain\" class=\"%s\">", class);
    write_base64(out, (const u8 *)packed.bytes, packed.size);
    out_text(out, "</script>\n");
    out_deinit(&piece.bytes);
    out_deinit(&packed);
    out_deinit(&pack->text);
    out_deinit(&pack->columns);
}
