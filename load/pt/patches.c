#include "load/pt/patches.h"

/*
 * A version is a poke's index plus one. With this bit, it means the bytes that the poke replaced.
 */
#define BEFORE BIT(31)

static int compare_pokes(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct text_poke *x = a, *y = b;
    return x->runtime_addr != y->runtime_addr ? COMPARE(x->runtime_addr, y->runtime_addr)
                                              : COMPARE(x->time, y->time);
}

static u64 size_of(const struct text_poke *poke)
{
    return MAX(poke->before.size, poke->after.size);
}

void patches_init(struct patches *patches, struct perf_trace *trace)
{
    vec_sort(&trace->pokes, compare_pokes, NULL);
    *patches = (struct patches){trace->pokes.items, trace->pokes.count, 0};
    vec_foreach (poke, &trace->pokes)
        patches->longest = MAX(patches->longest, size_of(poke));
}

static size_t pokes_up_to(const struct patches *patches, u64 runtime_addr)
{
    return count_up_to(patches->pokes, patches->count, sizeof *patches->pokes, runtime_addr);
}

u32 patches_version(const struct patches *patches, u64 runtime_addr, u64 time)
{
    const struct text_poke *last = NULL, *next = NULL;
    for (size_t i = pokes_up_to(patches, runtime_addr);
         i && runtime_addr - patches->pokes[i - 1].runtime_addr < patches->longest; i--) {
        const struct text_poke *poke = &patches->pokes[i - 1];
        if (runtime_addr - poke->runtime_addr >= size_of(poke))
            continue;
        if (poke->time <= time && (!last || poke->time > last->time))
            last = poke;
        else if (poke->time > time && (!next || poke->time <= next->time))
            next = poke;
    }
    const struct text_poke *poke = last ? last : next;
    return poke ? (u32)(poke - patches->pokes + 1) | (last ? 0 : BEFORE) : 0;
}

void patches_apply(const struct patches *patches, u32 version, u64 runtime_addr,
                   struct pt_code *code)
{
    if (!version) {
        size_t next = pokes_up_to(patches, runtime_addr);
        if (next < patches->count)
            code->valid_size =
                MIN(code->valid_size, patches->pokes[next].runtime_addr - runtime_addr);
        return;
    }

    /*
     * If code seems to run before it is created or after it is freed, the trace's clock is inexact,
     * so use the side of the poke that has bytes.
     */
    const struct text_poke *poke = &patches->pokes[(version & ~BEFORE) - 1];
    bool is_before = version & BEFORE ? poke->before.size : !poke->after.size;
    struct cursor patch = cursor_over(is_before ? poke->before : poke->after, false);
    cursor_skip(&patch, runtime_addr - poke->runtime_addr);

    size_t from_file = MIN(code->bytes.size, X86_LONGEST), patched = MIN(patch.left, X86_LONGEST);
    if (from_file)
        memcpy(code->patched, code->bytes.bytes, from_file);
    cursor_copy(&patch, code->patched, patched);
    code->bytes = (struct span){code->patched, MAX(from_file, patched)};
    code->cause = patched ? CAUSE_NONE : code->cause;
    code->valid_size = 1;
}
