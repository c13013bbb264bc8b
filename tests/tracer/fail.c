#include "tests/tracer/fail.h"

#include "base/io/file.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = mem_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
    exit(1);
}

void out_of_descriptors(const char *path, int failure)
{
    fail("%s: %s", path, strerror(failure));
}

void out_of_memory(void)
{
    abort();
}
