#include "exporters/pprof/writer.h"

#include "base/text.h"

#define PIECE_SIZE MIB

i64 pprof_string(struct pprof_writer *writer, const char *text)
{
    text_escape(out_reset(&writer->scratch), text, NULL);
    return intern(&writer->strings, out_string(&writer->scratch));
}

void pprof_flush(struct pprof_writer *writer)
{
    vec_push(&writer->pieces, {0});
    gzip_piece_compress_quickly(vec_last(&writer->pieces), &writer->plain);
    out_reset(&writer->plain);
}

void pprof_append_pieces(struct pprof_writer *writer, struct gzip_stream *gzip)
{
    vec_foreach (piece, &writer->pieces) {
        gzip_stream_append(gzip, piece);
        out_deinit(&piece->bytes);
    }
    vec_deinit(&writer->pieces);
}

void pprof_write(struct pprof_writer *writer, const Pprof__Profile *part)
{
    u8 *room = (u8 *)out_room(&writer->plain, pprof__profile__get_packed_size(part));
    writer->plain.size += pprof__profile__pack(part, room);
    if (writer->plain.size >= PIECE_SIZE)
        pprof_flush(writer);
}

void pprof_write_strings(struct pprof_writer *writer)
{
    vec_foreach (entry, &writer->strings.entries) {
        ProtobufCBinaryData string = {entry->size, (u8 *)entry->bytes};
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = &string;
        pprof_write(writer, &part);
    }
}
