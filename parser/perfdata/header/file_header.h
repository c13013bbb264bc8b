/* Reads the header and the feature sections, which surround the records of a file. */
#pragma once

#include "parser/perfdata/framing/corruption.h"
#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/header/header.h"

/*
 * Fills `header`, whose byte order must already be set, and locates the records. Fails only if no
 * record could be decoded. Any other corruption is noted in `corruption`.
 */
struct error *file_header_read(struct source *source, struct perf_header *header,
                               struct record_range *records, struct corruption_log *corruption);
