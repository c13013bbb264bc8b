/*
 * The code image of a recording. It implements the callbacks of parser/pt/code_image.h from the
 * recording's context switches, address spaces and objects.
 */
#pragma once

#include "load/pt/patches.h"
#include "load/pt/timeslices.h"
#include "symbolize/dwarf/inline_runs.h"
#include "symbolize/symbolizer.h"

/* A range of an object to which `perf record --filter` limited the trace. */
struct traced_range {
    u64 start, size;
    const char *path; /* empty for the kernel, whose ranges are addresses */
};

struct missing_code {
    struct missing_key {
        struct object *object;
    } key;
    enum cause cause;
};

/* Which instructions the command must be able to tell apart. Coarser steps are faster. */
enum trace_granularity {
    BY_INSTRUCTION,
    BY_BLOCK_WITH_DWARF, /* blocks where there is DWARF, and functions elsewhere */
    BY_FUNCTION,         /* counting inlined functions */
};

struct trace_image {
    struct pt_code_image callbacks;
    struct symbolizer *symbolizer;
    const struct perf_trace *trace;
    enum trace_granularity granularity;
    struct timeslices timeslices;
    struct patches patches;
    VEC(struct traced_range) ranges;
    bool has_switch_code;
    struct arena arena;

    atomic_size_t reads;
    pthread_mutex_t lock;
    TABLE(struct missing_code) missing; /* every object that ran and could not be read */
};

/*
 * The trace and the symbolizer are borrowed, and the symbolizer must already have all the sideband
 * events. The image must not move afterwards.
 */
void trace_image_init(struct trace_image *image, struct perf_trace *trace,
                      struct symbolizer *symbolizer, enum trace_granularity granularity);
void trace_image_deinit(struct trace_image *image);

/*
 * Returns the offset that represents all the code that need not be told apart from this offset. If
 * `valid_size` is 0, there is none.
 */
struct inline_run trace_image_canonical_run(const struct trace_image *image, struct object *object,
                                            u64 offset, u64 symbol_offset);

/* An address's `version` is a JIT load in JIT-compiled code, and a patch in the kernel. */
static inline u32 jit_load_of(const struct pt_code_address *address)
{
    return ((const struct object *)address->object)->jit ? address->version : 0;
}
