/* Answers a decoder's questions from the recording's switches, tasks and objects. */
#pragma once

#include "load/pt/patches.h"
#include "load/pt/stays.h"
#include "symbolize/dwarf/inline_runs.h"
#include "symbolize/symbolizer.h"

/* A range of an object that `perf record --filter` had traced. */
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

/* What must be told apart. */
enum trace_grain {
    GRAIN_INSTRUCTIONS,
    GRAIN_DESCRIBED_BLOCKS, /* functions, but blocks where there is DWARF */
    GRAIN_FUNCTIONS,        /* the inlined ones too */
};

struct trace_world {
    struct pt_world answers;
    struct symbolizer *symbolizer;
    const struct perf_trace *trace;
    enum trace_grain grain;
    struct stays stays;
    struct patches patches;
    VEC(struct traced_range) ranges;
    bool sees_switches;
    struct arena arena;

    atomic_size_t reads;
    pthread_mutex_t lock;
    TABLE(struct missing_code) missing; /* every object that ran and could not be read */
};

/* The symbolizer must have been told of all changes. The world must not move afterwards. */
void trace_world_init(struct trace_world *world, struct perf_trace *trace,
                      struct symbolizer *symbolizer, enum trace_grain grain);
void trace_world_deinit(struct trace_world *world);

/* One offset for all that need not be told from this one. With no reach, there is none. */
struct inline_run trace_world_namesake(const struct trace_world *world, struct object *object,
                                       u64 offset, u64 symbol_offset);

/* A place's version means a patch in the kernel, and elsewhere a piece of generated code. */
static inline u32 place_jit_load(const struct pt_place *place)
{
    return ((const struct object *)place->owner)->jit ? place->version : 0;
}
