/* What /proc says about a traced thread. One that has just been killed has nothing to say. */
#pragma once

#include "base/containers/vec.h"
#include "tests/tracer/log_format.h"

#define NAME_SIZE 16

struct mapping {
    struct log_map range;
    char path[1024]; /* as perf would give it, and padded with zeros */
};

typedef VEC(struct mapping) mapping_vec;

/* The caller frees them. */
mapping_vec proc_executable_mappings(int tid);

bool proc_name(int tid, char name[NAME_SIZE]);
int proc_pid(int tid);
bool proc_has_handler(int tid, int signal_number);
bool proc_is_blocked(int tid); /* neither running nor stopped for its tracer */
u64 proc_entry_point(int tid, unsigned bits);

/* The descriptor is good until the next exec. */
int proc_open_memory(int tid);
