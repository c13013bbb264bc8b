/*
 * Looks up names in ranges of generated code that have no timestamps, such as those of a perf map.
 * Ranges overlap where memory was reused, and nothing then shows which of them a sample hit, so
 * such an address gets no name. Add all the ranges, finish them, and then look up.
 */
#pragma once

#include "base/cause.h"
#include "base/containers/vec.h"
#include "base/io/out.h"

#define PERF_MAP_LIMIT (512 * MIB)

struct code_range {
    u64 start, end;
    const char *name;  /* borrowed */
    u64 ambiguous_end; /* set by code_ranges_finish() */
};

/* A zeroed one is empty. */
struct code_ranges {
    VEC(struct code_range) ranges;
};

void code_ranges_deinit(struct code_ranges *ranges);

void code_ranges_add(struct code_ranges *ranges, u64 start, u64 size, const char *name);

/*
 * Adds the lines of a perf map, "START SIZE NAME". The names point into `text`. Returns the number
 * of the first malformed line, or 0.
 */
size_t code_ranges_add_perf_map(struct code_ranges *ranges, struct out *text);

void code_ranges_finish(struct code_ranges *ranges);

/*
 * Returns the only name that the address has had. Otherwise returns NULL, and sets `why_not` to
 * CAUSE_NO_SYMBOL or CAUSE_JIT_REUSED.
 */
const char *code_ranges_find(const struct code_ranges *ranges, u64 runtime_addr,
                             enum cause *why_not);
