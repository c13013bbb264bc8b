#include "base/io/file.h"
#include "base/memory.h"
#include "tests/unit/unit.h"

void out_of_descriptors(const char *path, int failure)
{
    (void)path, (void)failure;
    abort();
}

void out_of_memory(void)
{
    abort();
}

int main(void)
{
    return containers() + bytes_and_text() + address_spaces() + symbols() + unwinding() +
               trace_clock() !=
           0;
}
