/*
 * What labels need to know of processes, beyond what the symbolizer keeps. It is updated with each
 * sideband record, and any thread may read it in between. A zeroed struct is empty.
 */
#pragma once

#include "base/containers/prefix_tree.h"
#include "load/perf/labels/data_maps.h"
#include "symbolize/maps/tasks.h"

struct processes {
    struct prefix_tree ancestors;   /* of comms, from the oldest process down to a parent */
    VEC(struct process_facts) list; /* by the number of a process */
    struct data_maps *data_maps; /* NULL unless the owner creates it; it is destroyed with these */
};

void processes_deinit(struct processes *processes);

/* Call this just after the record has been applied to `tasks`. */
void processes_update(struct processes *processes, const struct tasks *tasks,
                      const struct perf_sideband *sideband);

/* The node in `ancestors` for a process's parent. `process` may be NULL. */
u32 processes_find_parent(const struct processes *processes, const struct process *process);

/* Whether it ran a 32-bit program at that time, going by where its vdso was mapped. */
bool processes_is_32_bit(const struct processes *processes, const struct process *process,
                         struct record_time when);
