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

static int (*groups[64])(void);
static size_t group_count;

void add_group(int (*run)(void))
{
    groups[group_count++] = run;
}

int main(void)
{
    int failures = 0;
    for (size_t i = 0; i < group_count; i++)
        failures += groups[i]();
    return failures || !group_count;
}
