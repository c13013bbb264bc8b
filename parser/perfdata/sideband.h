/*
 * Decodes sideband records, which are the kernel's records about mappings and tasks, and the
 * sample_id trailer that ends each kernel record other than a sample. The strings in a result are
 * borrowed from its record.
 */
#pragma once

#include "parser/perfdata/framing/raw_record.h"
#include "parser/perfdata/header/event.h"
#include "parser/perfdata/record.h"

/* The sample_id trailer. Its fields follow the event's sample_type, if sample_id_all is set. */
struct trailer {
    u64 time;
    i32 pid, tid, cpu;
    i32 guest;
    u32 event;
};

/* Reads the trailer and removes it from the record's body. Returns false if it does not fit. */
bool sideband_split_trailer(const struct perf_events *events, struct raw_record *record,
                            struct trailer *trailer);

/*
 * Decodes an MMAP, MMAP2, COMM, FORK, EXIT or KSYMBOL whose trailer has been removed. It does not
 * set the stamp. Returns false if the record is corrupt.
 */
bool sideband_decode(struct raw_record *record, struct perf_sideband *sideband);
