/*
 * Writes the profiles that compilers take for profile-guided optimization. Each is of one binary,
 * and of the selected event. The caller checks that the profile has what a format needs, so nothing
 * here fails.
 */
#pragma once

#include "profile/selection.h"

enum pgo_format { PGO_NONE, PGO_GO, PGO_LLVM, PGO_BOLT };

/* The binary that is to be optimized. */
struct pgo_binary {
    bool *objects;  /* by id: whether it is this binary, which several paths may have led to */
    u64 code_vaddr; /* the ELF virtual address of its first executable segment */
};

static inline bool pgo_binary_has(const struct pgo_binary *binary, const struct location *location)
{
    return location->object != NO_ID && binary->objects[location->object];
}

/* A pprof profile for `go build -pgo`. */
void export_go_profile(struct out *out, const struct selection *selection,
                       const struct pgo_binary *binary);

/* The counts of ranges and branches for `llvm-profgen --unsymbolized-profile`. */
void export_llvm_profile(struct out *out, const struct selection *selection,
                         const struct pgo_binary *binary);

/* The pre-aggregated profile for `perf2bolt -pa`. */
void export_bolt_profile(struct out *out, const struct selection *selection,
                         const struct pgo_binary *binary);
