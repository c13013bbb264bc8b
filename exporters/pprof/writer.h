/*
 * The state and output buffer of the pprof exporter. Concatenated protobuf messages merge, so the
 * file is a series of small Profile messages, and the samples are never all in memory.
 */
#pragma once

#include "base/io/gzip.h"
#include "profile/selection.h"
#include "proto/profile.pb-c.h"

/* The indexes of an event's weights among a sample's values; NO_ID if one is not written. */
struct event_columns {
    u32 samples, period;
};

struct pprof_writer {
    const struct profile *profile;
    const struct selection *selection;
    struct out plain;              /* packed, and not yet compressed */
    VEC(struct gzip_piece) pieces; /* compressed, and not yet written */
    struct interner strings;
    struct out scratch;

    struct event_columns *columns; /* by event */
    struct event_columns sum;      /* for the selection, if that is several events */
    size_t column_count;

    u32 *location_ids; /* see pprof_number_locations() */

    struct out labels; /* the packed labels of every context */
    struct label_range {
        size_t start, size;
    } * label_ranges; /* by context */
};

/* Makes the text valid UTF-8, adds it to the string table, and returns its index. */
i64 pprof_string(struct pprof_writer *writer, const char *text);

/* Packs a partial profile into the buffer, and compresses the buffer once it is large. */
void pprof_write(struct pprof_writer *writer, const Pprof__Profile *part);

/* Writes the string table. No string may be added afterwards. */
void pprof_write_strings(struct pprof_writer *writer);

/* Compresses whatever is in the buffer. */
void pprof_flush(struct pprof_writer *writer);

/* Moves the compressed pieces into the file. */
void pprof_append_pieces(struct pprof_writer *writer, struct gzip_stream *gzip);
