/*
 * Decides whether a perf map or a jitdump was written by a recorded process.
 *
 * Such a file is named only for a pid. It stays behind when its process ends, pids are used again,
 * and every container has a pid 1. The evidence is the file's date, the times within a jitdump, and
 * whether its addresses lie in the process's anonymous executable mappings.
 *
 * An objection is a few words that complete "the file is ...". NULL means that there is none.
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
    u64 birth;     /* the time at which it began, or 0 if that was before the recording */
    i32 inner_pid; /* its pid as it saw it, or 0 if that is not known */
    VEC(struct address_range) memory; /* its anonymous executable mappings, at any time */
    size_t merged_count;              /* how many of those are sorted and disjoint */
};

/* In rising order of what the date means. A copy can be made at any time after the recording. */
enum jit_file_kind { JIT_FILE_COPY, JIT_FILE_UNDER_SYMFS, JIT_FILE_ORIGINAL };

struct jit_file {
    char *path;
    struct stat status;
    enum jit_file_kind kind;
};

void jit_process_add_memory(struct jit_process *process, u64 start, u64 end);

/* This must follow the last addition before the questions below are asked. */
void jit_process_merge_memory(struct jit_process *process);

bool jit_process_has_address(const struct jit_process *process, u64 runtime_addr);

/* Whether the kernel randomized its mappings, so that only its forks are likely to share them. */
bool jit_process_is_randomized(const struct jit_process *process);

/* Whether the recording tells on which date the process began. */
bool jit_process_has_birth_date(const struct jit_process *process);

const char *jit_date_objection(const struct jit_process *process, const struct jit_file *file);

/* Judges a jitdump by the times of its records, if they are on the recording's clock. */
const char *jit_time_objection(const struct jit_process *process, const struct jitdump *dump,
                               bool has_all_samples);
