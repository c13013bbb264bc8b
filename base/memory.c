#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_SIZE (256 * KIB)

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
#ifdef MADV_POPULATE_WRITE
    /* A fresh page that is read before it is written faults twice, and interrupts the other CPUs.
     */
    if (count * item_size >= LARGE_SIZE) {
        size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise(memory - into_page, into_page + count * item_size, MADV_POPULATE_WRITE);
    }
#endif
    return memory;
}

void *mem_resize(void *memory, size_t count, size_t item_size)
{
    return checked(reallocarray(memory, MAX(count, 1), item_size));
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
