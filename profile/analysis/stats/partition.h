/*
 * Divides a profile's contexts into named parts, such as its threads or its CPUs. --root gives each
 * part its own root frame, and --across compares costs between the parts. A partition owns its
 * names.
 */
#pragma once

#include "base/error.h"
#include "base/io/out.h"
#include "profile/profile.h"

enum part_kind {
    PARTS_NONE,         /* no context is in any part */
    PARTS_THREAD_NAMES, /* "worker-3" */
    PARTS_POOLS,        /* "worker-" */
    PARTS_THREADS,      /* "worker-3-100/104" */
    PARTS_PROCESSES,    /* "app-100" */
    PARTS_CPUS,         /* "cpu2" */
    PARTS_INPUTS,       /* "perf.data" */
    PARTS_LABEL_VALUES, /* "/user.slice", "bytes=4096" or "[no tenant]" */
};

struct part_rule {
    enum part_kind kind;
    const char *label; /* for PARTS_LABEL_VALUES; borrowed */
};

struct partition {
    enum part_kind kind;
    u32 *part_of; /* by context; NO_ID for one that is in no part, as when it has no comm */
    VEC(const char *) names; /* by part, in an order that is the same in every run */
    struct arena arena;
};

/* Adds the labels that the rule needs to a plan. */
void part_rule_plan(struct part_rule rule, struct load_plan *plan);

/*
 * Fails if an input lacks the label that the rule needs. The partition needs deinit even after an
 * error.
 */
struct error *partition_init(struct partition *partition, const struct profile *profile,
                             struct part_rule rule);
void partition_deinit(struct partition *partition);

/* Writes `prefix` and then a pid, tid or CPU, or "?" if that is not known. */
void partition_write_id(struct out *out, const char *prefix, i32 id);
