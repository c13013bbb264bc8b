/*
 * What the parts of the pprof exporter share. Protobuf messages merge when they are joined, so the
 * file is many small Profile messages in a row, and the samples are never held whole.
 */
#pragma once

#include "base/io/gzip.h"
#include "exporters/pprof/pprof.h"
#include "proto/profile.pb-c.h"

/* Where an event's weight goes among a sample's values; NO_ID for nowhere. */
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

    struct out labels; /* those of every context, packed */
    struct label_range {
        size_t start, size;
    } * label_ranges; /* by context */
};

/* The index of a text in the string table, once it is made valid UTF-8. */
i64 pprof_string(struct pprof_writer *writer, const char *text);

/* Packs a part, and compresses what has gathered if that is much. */
void pprof_write(struct pprof_writer *writer, const Pprof__Profile *part);

/* Compresses all that has gathered. */
void pprof_flush(struct pprof_writer *writer);

/* Moves what has been compressed into the file. */
void pprof_deliver(struct pprof_writer *writer, struct gzip_stream *gzip);

/* Mappings, functions and locations. A location's id is one more than in the profile. */
void pprof_write_code(struct pprof_writer *writer);

/* Fills in `labels` and `label_ranges`, which the samples need. */
void pprof_pack_labels(struct pprof_writer *writer);

/* It adds no strings and no pieces, so the writer may be at other work meanwhile. */
void pprof_write_samples(const struct pprof_writer *writer, struct gzip_stream *gzip,
                         struct pool *pool);
