#include "base/memory.h"

#include <stdio.h>
#include <string.h>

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
    return checked(calloc(MAX(count, 1), item_size));
}

void *mem_resize(void *memory, size_t count, size_t item_size)
{
    return checked(reallocarray(memory, MAX(count, 1), item_size));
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
