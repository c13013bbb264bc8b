/*
 * Takes away the names that a corrupt part of a recording could have made wrong.
 *
 * The lost records may have been anything, for any process, at any time within the loss. So a
 * mapping that was made before the end of the loss is in doubt from the start of the loss, unless
 * neither of these two things can have happened to it:
 *
 *  1. It was unmapped, and other code mapped there, as by dlclose and dlopen. That never happens to
 *     a *permanent* mapping: the program, the dynamic loader, the vdso, libc, and the libraries
 * that were mapped before libc and so cannot have come from dlopen.
 *  2. The process called exec, or its pid was reused. A mapping that ASLR has placed needs no proof
 *     against that, since the new program's addresses would not fall in it. A sample that does use
 * a permanent mapping of that kind is *proof* of the same program up to its time, which also keeps
 * the mappings at fixed addresses and the thread names.
 *
 * A process's own address space is given what rule 1 leaves. This module keeps a second space, of
 * what both rules leave, for the samples that no proof reaches.
 */
#pragma once

#include "load/perf/sightings.h"

/* Zeroed but for the first two fields: nothing is in doubt. */
struct doubts {
    struct tasks *tasks;
    void *unknown_code; /* the owner of the mappings that stand for what is in doubt */

    struct sightings sightings; /* the user fills and finishes these before the first loss */
    bool has_loss;
    struct record_time first_loss, loss_end;
    u32 unknown_space;
    VEC(struct process_doubts) processes; /* by their number */
    VEC(struct permanent_mapping) permanent;
    VEC(struct proof) proofs;
    VEC(struct mapping) kernel_code; /* since the last loss */
};

void doubts_deinit(struct doubts *doubts);

/* Each of these is called in order of time, just after the tasks have been told of that change. */
void doubts_add_loss(struct doubts *doubts, struct record_time start, struct record_time end);
void doubts_add_exec(struct doubts *doubts, struct process *process);
void doubts_add_fork(struct doubts *doubts, struct process *child, const struct process *parent);
void doubts_add_kernel_code(struct doubts *doubts, u64 start, u64 size);

/* `libc_follows` says whether the process is about to map libc. */
void doubts_add_mapping(struct doubts *doubts, struct process *process,
                        const struct perf_mmap *mapping, bool libc_follows);

/* Whether a process has called exec and has yet to map libc. */
bool doubts_awaits_libc(struct doubts *doubts, const struct process *process);
bool path_is_libc(const char *path);

/* Takes from a view what is in doubt. Only needed if `has_loss`, and may run in parallel. */
void doubts_apply(const struct doubts *doubts, struct record_time when, struct task_view *view);
