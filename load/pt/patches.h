/* The kernel rewrites its own code as it runs. These are the records of that, by address. */
#pragma once

#include "parser/perfdata/trace.h"

struct patches {
    const struct text_poke *pokes; /* by address, then time */
    size_t count;
    u64 longest;
};

/* Sorts the trace's pokes, and borrows them. */
void patches_init(struct patches *patches, struct perf_trace *trace);

/* A number for the bytes that were at the address at that time; 0 if it was never patched. */
u32 patches_version(const struct patches *patches, u64 runtime_addr, u64 time);

/* Corrects code that was read from a file, or finds code that no file has. */
void patches_apply(const struct patches *patches, u32 version, u64 runtime_addr,
                   struct pt_code *code);
