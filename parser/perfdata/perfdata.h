/*
 * Reads a perf.data file, pipe or directory, and delivers its records to a visitor.
 *
 *     struct perfdata data;
 *     error = perfdata_open(&data, &container, &source);
 *     if (!error)
 *         error = perfdata_read(&data, &visitor);
 *     perfdata_close(&data);
 *
 * Corruption is not an error. The valid records are delivered, and `corruption` lists the rest.
 */
#pragma once

#include "parser/perfdata/framing/container.h"
#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/header/header.h"
#include "parser/perfdata/multiplexing.h"
#include "parser/perfdata/record_stats.h"
#include "parser/perfdata/trace.h"

struct perfdata {
    struct perf_header header;
    struct perf_record_stats stats;
    struct corruption_log corruption;
    struct perf_trace trace; /* complete after the first pass */

    struct container *container;
    struct source *source;
    struct record_range records;
    unsigned passes;
    bool header_is_complete;
    struct multiplexing multiplexing;
    struct source pipe_copy; /* a seekable copy of a pipe; if one is made, `source` points to it */
    VEC(struct file_watch *) part_watches; /* by part of a directory, once it has been opened */
};

/* Whether these first bytes of a file are a recording's. */
bool perfdata_recognises(struct span start);

/* `source` is the container's main file, unread. Both are borrowed until perfdata_close(). */
struct error *perfdata_open(struct perfdata *data, struct container *container,
                            struct source *source);
void perfdata_close(struct perfdata *data);

/* If the source is seekable, this can be called again and delivers the same records. */
struct error *perfdata_read(struct perfdata *data, const struct perf_visitor *visitor);
