/*
 * Decodes the sideband: the kernel's records other than samples, which say what was mapped, forked
 * or renamed. The strings in a result are borrowed from its record.
 */
#pragma once

#include "parser/perfdata/framing/raw_record.h"
#include "parser/perfdata/header/event.h"
#include "parser/perfdata/record.h"

/* The fields that such a record shares with the samples of its event. */
struct trailer {
    u64 time;
    i32 pid, tid, cpu;
    i32 guest;
    u32 event;
};

/* Reads the trailer and takes it off the record's body. False if there is no room for one. */
bool sideband_split_trailer(const struct perf_events *events, struct raw_record *record,
                            struct trailer *trailer);

/* Fills all but the stamp, from an MMAP, MMAP2, COMM, FORK or KSYMBOL. False if it is corrupt. */
bool sideband_decode(struct raw_record *record, struct perf_sideband *sideband);
