/*
 * The kernel patches its own code as it runs, and reports each change in a TEXT_POKE record. This
 * module finds the bytes that were at an address at a given time.
 */
#pragma once

#include "parser/perfdata/trace.h"
#include "parser/pt/code_image.h"

struct patches {
    const struct text_poke *pokes; /* sorted by address, then by time */
    size_t count;
    u64 longest;
};

/* Sorts the trace's pokes, and borrows them. */
void patches_init(struct patches *patches, struct perf_trace *trace);

/*
 * Returns an id for the bytes that were at the address at that time, or 0 if it was never patched.
 */
u32 patches_version(const struct patches *patches, u64 runtime_addr, u64 time);

/* Applies that version to code that was read from a file, or supplies code that is in no file. */
void patches_apply(const struct patches *patches, u32 version, u64 runtime_addr,
                   struct pt_code *code);
