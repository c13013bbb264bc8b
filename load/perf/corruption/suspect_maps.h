/*
 * Hides the mappings and thread names that a corrupt part of a recording could have made wrong.
 *
 * The corrupt part may have held any records, for any process, at any time within its time range.
 * A mapping that was made before the end of that range is therefore suspect from its start, unless
 * both of these can be ruled out:
 *
 *  1. It was unmapped, and other code was mapped there, as by dlclose and dlopen. That never
 *     happens to a *permanent* mapping: the program, the dynamic loader, the vdso, libc, and the
 *     libraries that were mapped before libc and so cannot have come from dlopen.
 *  2. The process called exec, or its pid was reused. This cannot mislead us about a mapping that
 *     ASLR placed, since the new program's addresses would not fall in it. A sample that does use
 *     such a permanent mapping is *proof* that the same program ran until then. That also clears
 *     the mappings at fixed addresses and the thread names.
 *
 * A process's own address space keeps the mappings that pass rule 1. This module holds a second
 * address space, with the mappings that pass both rules, for the samples that no proof covers.
 */
#pragma once

#include "load/perf/corruption/sampled_pages.h"

struct suspect_maps {
    struct tasks *tasks;
    void *unknown_code;

    /* The caller fills and finishes this before it adds the first corrupt part. */
    struct sampled_pages sampled_pages;
    bool has_corruption;
    struct record_time first_corruption, corruption_end;
    u32 unknown_space;
    VEC(struct process_state) processes; /* indexed by process number */
    VEC(struct permanent_mapping) permanent;
    VEC(struct proof) proofs;
    VEC(struct mapping) ksymbols; /* KSYMBOL ranges since the last corrupt part */
};

/* Borrows `tasks`. `unknown_code` becomes the owner of the mappings that replace suspect ones. */
void suspect_maps_init(struct suspect_maps *suspects, struct tasks *tasks, void *unknown_code);
void suspect_maps_deinit(struct suspect_maps *suspects);

/* Call these in time order, each just after its record has been applied to the tasks. */
void suspect_maps_add_corruption(struct suspect_maps *suspects, struct record_time start,
                                 struct record_time end);
void suspect_maps_add_exec(struct suspect_maps *suspects, struct process *process);
void suspect_maps_add_fork(struct suspect_maps *suspects, struct process *child,
                           const struct process *parent);
void suspect_maps_add_ksymbol(struct suspect_maps *suspects, u64 start, u64 size);

/* `libc_follows` says whether the process is about to map libc. */
void suspect_maps_add_mmap(struct suspect_maps *suspects, struct process *process,
                           const struct perf_mmap *mapping, bool libc_follows);

/* Whether a process has called exec and has yet to map libc. */
bool suspect_maps_awaits_libc(struct suspect_maps *suspects, const struct process *process);
bool path_is_libc(const char *path);

/*
 * Removes what is suspect from a view. It is needed only if `has_corruption` is set, and is
 * thread-safe.
 */
void suspect_maps_apply(const struct suspect_maps *suspects, struct record_time when,
                        struct task_view *view);
