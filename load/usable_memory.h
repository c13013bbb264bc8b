/*
 * How much memory this process can use before the kernel throttles or kills it. In a container or a
 * systemd service, that can be far less than the machine has. Nothing here fails.
 */
#pragma once

#include "base/base.h"

/*
 * The least memory limit of this process's cgroup and its ancestors, in bytes, or UINT64_MAX if
 * there is none. It reads cgroup v1 and v2 from /proc and /sys/fs/cgroup in the directory `root`.
 */
u64 cgroup_memory_limit(const char *root);

/* The size of the machine's RAM, or the cgroup's limit if that is smaller. */
u64 usable_memory_size(void);
