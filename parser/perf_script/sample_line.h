/*
 * Parses the line with which `perf script` begins a sample. -F can leave out any of its fields:
 *
 *     COMM PID/TID [CPU] MISC DATE TIME: PERIOD EVENT: OTHER FIELDS ADDRESS SYMBOL (OBJECT)
 *
 * The thread's name comes first and may hold any words. So we find the time or the event, and read
 * backwards from there. Where a number could be a period, a tid or the end of the name, the width
 * of its column tells which it is.
 *
 * Any line can be read as a bare name, so parsing never fails, and the caller judges the result.
 */
#pragma once

#include "parser/perf_script/words.h"

#define COMM_SIZE_LIMIT 15

enum sample_field {
    FIELD_TID = 1,
    FIELD_TIME = 2,
    FIELD_PERIOD = 4,
    FIELD_EVENT = 8,
};

/* The slices point into the line, and are empty for a field that it lacks. */
struct sample_line {
    unsigned fields; /* those of enum sample_field that it has */
    struct slice comm, event;
    i32 pid, tid, cpu;  /* -1 if not known. A single id is taken for the tid. */
    u64 time;           /* in nanoseconds */
    u64 period;         /* 1 if the line has none */
    struct slice rest;  /* all that follows the event */
    struct slice frame; /* the part of `rest` from the address on, in a sample with no call graph */
};

void sample_line_parse(struct sample_line *sample, struct slice line);
