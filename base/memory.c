#include "base/memory.h"

#include "base/memory_limit.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_SIZE (256 * KIB)
#define HEAP_RESERVE (192 * MIB)    /* address space, which `ulimit -v` counts */
#define OWN_MAPPING_SIZE (32 * MIB) /* the most that glibc will take from its heap */
#define USUAL_TOP_PAD (128 * KIB)

static void advise(void *memory, size_t size, int advice)
{
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((u8 *)memory - into_page, into_page + size, advice);
}

/*
 * A fifth of a conversion can go on page faults and TLB misses. So all threads share one heap that
 * never shrinks, and the kernel is asked to back the start of it with huge pages.
 */
void mem_prepare_heap(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    if (virtual_memory_is_scarce()) /* binaries could not be mapped beside the reserve */
        return;
    mallopt(M_TOP_PAD, HEAP_RESERVE);
    u8 *start = sbrk(0);
    void *volatile first = malloc(MIB);
    u8 *end = sbrk(0);
    if (end > start)
        advise(start, end - start, MADV_HUGEPAGE);
    free(first);
    mallopt(M_TOP_PAD, USUAL_TOP_PAD);
#endif
}

void mem_release_holes(void)
{
#ifdef M_ARENA_MAX
    malloc_trim(HEAP_RESERVE);
#endif
}

void mem_release_all_free(void)
{
#ifdef M_ARENA_MAX
    malloc_trim(0);
#endif
}

u64 mem_physical_size(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    u64 size = pages > 0 ? (u64)pages * (u64)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    return MIN(size, SIZE_MAX);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *mem_alloc(size_t count, size_t item_size)
{
    return mem_resize(NULL, count, item_size);
}

void *mem_zeroed(size_t count, size_t item_size)
{
    u8 *memory = checked(calloc(MAX(count, 1), item_size));
    if (count * item_size >= OWN_MAPPING_SIZE)
        advise(memory, count * item_size, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
    /* A fresh page that is read before it is written faults twice, and stops the other CPUs. */
    if (count * item_size >= LARGE_SIZE)
        advise(memory, count * item_size, MADV_POPULATE_WRITE);
#endif
    return memory;
}

void *mem_resize(void *memory, size_t count, size_t item_size)
{
    memory = checked(reallocarray(memory, MAX(count, 1), item_size));
    if (count * item_size >= OWN_MAPPING_SIZE)
        advise(memory, count * item_size, MADV_HUGEPAGE);
    return memory;
}

void *mem_aligned(size_t size, size_t alignment)
{
    return checked(aligned_alloc(alignment, size));
}

char *mem_strdup(const char *text)
{
    return checked(strdup(text));
}

char *mem_vprintf(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *mem_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vprintf(format, arguments);
    va_end(arguments);
    return text;
}
