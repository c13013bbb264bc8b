/* How the encoder is to trace. tests/support/pt.py explains each option. */
#pragma once

#include "base/containers/vec.h"

enum timing { TIMING_NONE, TIMING_TSC, TIMING_MTC, TIMING_CYC };

enum incident_kind { INCIDENT_OVERFLOW, INCIDENT_FULL_BUFFER, INCIDENT_SNAPSHOT };

/* Something that happens at the first chance after `step` instructions. */
struct incident {
    u64 step;
    u64 length; /* the instructions that it drops, at most */
    enum incident_kind kind;
};

struct filter {
    const char *path; /* NULL to trace everything */
    u64 file_offset, size;
};

struct options {
    const char *log, *output, *ledger;
    u64 seed;
    u64 cpus; /* 0 for a buffer per thread */
    enum timing timing;
    u64 psb_period, mtc_period;
    u64 chunk, snapshot_size;
    u64 interrupt_period, switch_period;
    u64 limit;
    u64 return_compression, long_tnt, deferred_tips;   /* 0 or 1 */
    u64 split_packets, cpu_wide, build_id_mmaps, pipe; /* likewise */
    struct filter filter;
    VEC(struct incident) incidents; /* in order */
};

/* The options borrow from the arguments. */
void options_init(struct options *options, int count, char **arguments);
void options_deinit(struct options *options);
