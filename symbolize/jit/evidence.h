/*
 * Decides whether a perf map or a jitdump was written by a recorded process.
 *
 * The name of such a file has only a pid. The file stays behind when its process ends, pids are
 * reused, and every container has a pid 1. So we check the file's mtime, the times within a
 * jitdump, and whether its addresses lie in the process's anonymous executable mappings.
 *
 * The jit_check_*() calls return NULL if the file passes. Otherwise they return a static string
 * that completes the sentence "the file is ...".
 */
#pragma once

#include "symbolize/jit/jitdump.h"
#include "symbolize/maps/tasks.h"
#include "symbolize/object.h"

struct address_range {
    u64 start, end;
};

/* What the recording says of a process that has generated code. */
struct jit_process {
    const struct symbol_env *env;
    const struct process *process;
    u64 start_time;    /* the time at which it began, or 0 if that was before the recording */
    i32 namespace_pid; /* its pid in its own pid namespace, or 0 if that is not known */
    VEC(struct address_range) memory; /* its anonymous executable mappings, at any time */
    size_t merged_count;              /* how many of those are sorted and disjoint */
};

/*
 * Where a file was found, in rising order of how far its mtime can be trusted. A copy can be made
 * at any time after the recording.
 */
enum jit_file_kind { JIT_FILE_COPY, JIT_FILE_UNDER_SYMFS, JIT_FILE_ORIGINAL };

struct jit_file {
    char *path;
    struct stat status;
    enum jit_file_kind kind;
};

void jit_process_add_memory(struct jit_process *process, u64 start, u64 end);

/* Call this after the last mapping is added, and before any of the calls below. */
void jit_process_merge_memory(struct jit_process *process);

bool jit_process_has_address(const struct jit_process *process, u64 runtime_addr);

/*
 * Whether ASLR placed its mappings, so that only its forks are likely to have the same addresses.
 */
bool jit_process_is_randomized(const struct jit_process *process);

/* Whether the recording tells on which date the process began. */
bool jit_process_has_start_date(const struct jit_process *process);

const char *jit_check_date(const struct jit_process *process, const struct jit_file *file);

/* Checks the times of a jitdump's records, if they are on the recording's clock. */
const char *jit_check_times(const struct jit_process *process, const struct jitdump *dump,
                            bool has_all_samples);
