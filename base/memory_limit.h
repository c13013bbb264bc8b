/* The limit that `ulimit -v` sets. Mapped files and the stacks of threads count against it. */
#pragma once

#include "base/base.h"

#include <sys/resource.h>

#define NO_MEMORY_LIMIT UINT64_MAX

/* Returns bytes of virtual memory, or NO_MEMORY_LIMIT. */
static inline u64 virtual_memory_limit(void)
{
    struct rlimit limit;
    bool is_set = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? limit.rlim_cur : NO_MEMORY_LIMIT;
}

/* Whether the limit is too low to spend a few hundred megabytes of it on speed. */
static inline bool virtual_memory_is_scarce(void)
{
    return virtual_memory_limit() < 768 * MIB;
}
