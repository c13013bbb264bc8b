/* The parts of a file-mode recording that surround its records. */
#pragma once

#include "parser/perfdata/framing/corruption.h"
#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/header/header.h"

/*
 * Fills `header`, whose byte order must be set, and says where the records are. Fails only if no
 * record could be understood; a fault in the rest goes to `corruption`.
 */
struct error *file_header_read(struct source *source, struct perf_header *header,
                               struct record_range *records, struct corruption_log *corruption);
