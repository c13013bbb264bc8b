/*
 * Finds the call site of a caller that repair_chains.h puts back.
 *
 * Such a caller is known only as a function. If it has only one call that can have led to the
 * callee, that call gives it a line and its inlined frames. The placer borrows its arguments, and
 * nothing here fails.
 */
#pragma once

#include "base/containers/hash_trie.h"
#include "load/perf/stacks/raw_frames.h"
#include "symbolize/disassembly/disassembly.h"

/* The calls in each function that has been disassembled. Placers on any threads can share it. */
struct call_lists {
    pthread_mutex_t lock; /* is needed only to add a function */
    struct hash_trie functions;
    struct arena arena;
};

void call_lists_init(struct call_lists *lists);
void call_lists_deinit(struct call_lists *lists);

struct placed_call {
    struct placed_call_key {
        u32 caller, callee; /* raw frames */
    } key;
    u32 site; /* a raw frame */
};

struct call_placer {
    struct raw_frames *raw_frames;
    struct call_lists *lists;
    TABLE(struct placed_call) placed;
};

void call_placer_init(struct call_placer *placer, struct raw_frames *raw_frames,
                      struct call_lists *lists);
void call_placer_deinit(struct call_placer *placer);

/* Takes and returns raw frames. The result is `caller` itself if its call cannot be found. */
u32 call_placer_place(struct call_placer *placer, u32 caller, u32 callee);
