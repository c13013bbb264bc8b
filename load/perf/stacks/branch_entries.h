/* The entries of a sample's branch stack, as raw frames. The reader borrows all that it is given.
 */
#pragma once

#include "base/branch.h"
#include "load/perf/stacks/raw_frames.h"
#include "parser/perfdata/header/header.h"

struct branch_entry {
    u64 from_addr, to_addr;
    u32 from, to; /* raw frames */
    enum branch_kind kind;
    struct branch_counts counts;
};

/* Set the first four and zero the last. */
struct branch_reader {
    struct raw_frames *raw_frames;
    const struct perf_event *event;
    const struct perf_sample *sample;
    const struct exec_context *exec_context;
    size_t next_word;
};

/* Gives the entries that are not empty, newest first. */
bool branch_reader_next(struct branch_reader *reader, struct branch_entry *entry);
