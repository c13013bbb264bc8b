/* What HPCToolkit packs into the names of metrics, procedures and files. */
#pragma once

#include "base/base.h"

/* Only metrics that add up are kept, so there are no means, extremes or ratios. */
struct hpc_metric {
    const char *name; /* "CPUTIME (sec)", for "CPUTIME (sec).[3,1] (I)" */
    const char *unit; /* "seconds"; NULL if it is a count */
    i32 rank, thread; /* both -1 in a sum over them all */
    bool is_inclusive;
    u32 decimals; /* the most that one of its values has */
};

/*
 * Takes apart "CPUTIME (sec).[3,1] (I)" or "cycles:Sum (E)", in place. False if it names a
 * statistic that does not add up, such as "cycles:Mean (I)".
 */
bool hpc_parse_metric_name(char *name, struct hpc_metric *metric);

/* Whether a metric's formula of this type only sums it, or passes it on as it is. */
bool hpc_formula_adds_up(const char *type, const char *formula, const char *metric_id);

/* False for stand-ins such as "<unknown file>" and "[libc.so.6]". */
bool hpc_is_source_file(const char *file);

/* Whether this is the stand-in for callers that hpcrun could not unwind to. */
bool hpc_is_partial_root(const char *procedure);

/* Also gives the address in "<unknown procedure> 0x4a0 [libc.so.6]", or else 0. */
bool hpc_is_unnamed(const char *procedure, u64 *address);

/* The length of "f" in "f [libc.so.6]", if that is its module, which may be NULL. */
size_t hpc_length_without_module(const char *procedure, const char *module);

/* The length of "A::f" in "A::f(int) const". */
size_t hpc_length_without_parameters(const char *procedure);
