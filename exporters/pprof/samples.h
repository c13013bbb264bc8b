/* Writes the samples of a pprof profile, with their labels. */
#pragma once

#include "exporters/pprof/order.h"
#include "exporters/pprof/writer.h"

/* Fills in `labels` and `label_ranges`, which the samples need. */
void pprof_pack_labels(struct pprof_writer *writer);

/* Adds no strings or pieces to the writer, so another thread may use the writer meanwhile. */
void pprof_write_samples(const struct pprof_writer *writer, const struct sorted_rows *sorted,
                         struct gzip_stream *gzip, struct pool *pool);
