#include "load/perf/labels/memory_levels.h"

#include "base/io/out.h"

/* The parts of `union perf_mem_data_src`. Newer kernels give a level's number, older ones a bit. */
#define LEVEL_BITS_SHIFT 5
#define LEVEL_BIT_COUNT 14
#define LEVEL_NUMBER_SHIFT 33
#define LEVEL_NUMBER_MASK UINT64_C(15)
#define REMOTE BIT(37)

enum { BIT_HIT = 1, BIT_MISS, FIRST_LEVEL_BIT };

static const char *const names_by_bit[LEVEL_BIT_COUNT] = {[FIRST_LEVEL_BIT] = "L1",
                                                          "LFB",
                                                          "L2",
                                                          "L3",
                                                          "RAM",
                                                          "remote RAM (1 hop)",
                                                          "remote RAM (2 hops)",
                                                          "remote cache (1 hop)",
                                                          "remote cache (2 hops)",
                                                          "I/O",
                                                          "uncached"};

static const char *const names_by_number[LEVEL_NUMBER_MASK + 1] = {
    [1] = "L1", "L2",    "L3",  "L4",  "L2 MHB", "memory-side cache", "L0", "uncached", "CXL",
    "I/O",      "cache", "LFB", "RAM", "PMEM"};

u64 memory_level_of(u64 data_source)
{
    return data_source & ((BIT(LEVEL_BIT_COUNT) - 1) << LEVEL_BITS_SHIFT |
                          LEVEL_NUMBER_MASK << LEVEL_NUMBER_SHIFT | REMOTE);
}

char *memory_level_name(u64 level)
{
    u64 bits = level >> LEVEL_BITS_SHIFT;
    const char *by_number = names_by_number[level >> LEVEL_NUMBER_SHIFT & LEVEL_NUMBER_MASK];
    struct out name = {0};
    if (by_number)
        out_printf(&name, "%s%s", level & REMOTE ? "remote " : "", by_number);
    for (size_t bit = FIRST_LEVEL_BIT; !by_number && bit < LEVEL_BIT_COUNT; bit++) {
        if (bits & BIT(bit))
            out_printf(&name, "%s%s", name.size ? " or " : "", names_by_bit[bit]);
    }
    if (!name.size)
        out_text(&name, "[unknown]");
    else if (bits & (BIT(BIT_HIT) | BIT(BIT_MISS)))
        out_text(&name, bits & BIT(BIT_HIT) ? " hit" : " miss");
    out_string(&name);
    return name.bytes;
}
