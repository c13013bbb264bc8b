/* Reads the records with which perf describes a recording. In a pipe they are the whole header. */
#pragma once

#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/header/header.h"

/* Whether reading a record of this type may change the header's events. */
bool header_record_changes_events(u32 type);

/* Reads the stream's current record, which perf itself wrote. Returns false if it is corrupt. */
bool header_record_read(struct perf_header *header, struct record_stream *stream,
                        struct raw_record *record);
