/* Reads a sample's branch stack as raw frames. The reader borrows all that it is given. */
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

struct branch_reader {
    struct raw_frames *raw_frames;
    const struct perf_event *event;
    const struct perf_sample *sample;
    const struct exec_context *exec_context;
    size_t next_word;
};

static inline struct branch_reader branch_reader_over(struct raw_frames *raw_frames,
                                                      const struct perf_event *event,
                                                      const struct perf_sample *sample,
                                                      const struct exec_context *exec_context)
{
    return (struct branch_reader){
        .raw_frames = raw_frames, .event = event, .sample = sample, .exec_context = exec_context};
}

/* Reads the next entry that is not empty, newest first. Returns false at the end. */
bool branch_reader_next(struct branch_reader *reader, struct branch_entry *entry);
