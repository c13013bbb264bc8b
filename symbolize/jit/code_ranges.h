/*
 * Named ranges of generated code, without times. Ranges overlap where memory was used again, and
 * then nothing says which of them a sample hit.
 */
#pragma once

#include "base/cause.h"
#include "base/containers/vec.h"
#include "base/io/out.h"

#define PERF_MAP_LIMIT (512 * MIB)

struct code_range {
    u64 start, end;
    const char *name; /* borrowed */
    u64 contested_to; /* set by code_ranges_finish() */
};

/* Zeroed: empty. */
struct code_ranges {
    VEC(struct code_range) ranges;
};

void code_ranges_deinit(struct code_ranges *ranges);

void code_ranges_add(struct code_ranges *ranges, u64 start, u64 size, const char *name);

/*
 * Adds the lines of a perf map, "START SIZE NAME". The names stay in `text`. Returns the number of
 * the first line that is something else, or 0.
 */
size_t code_ranges_add_perf_map(struct code_ranges *ranges, struct out *text);

void code_ranges_finish(struct code_ranges *ranges);

/* The one name that the address has had; or NULL, with CAUSE_NO_SYMBOL or CAUSE_JIT_REUSED. */
const char *code_ranges_find(const struct code_ranges *ranges, u64 runtime_addr,
                             enum cause *why_not);
