/*
 * Finds the call site of a caller that repair_chains.h puts back.
 *
 * Such a caller is known only as a function. If it has only one call that can have led to the
 * callee, that call gives it a line and its inlined frames. The placer borrows the raw frames, and
 * nothing here fails.
 */
#pragma once

#include "load/perf/stacks/raw_frames.h"
#include "symbolize/disassembly/disassembly.h"

struct calling_function {
    u32 raw_frame;
    bool is_listed;
    listed_calls calls;
};

struct placed_call {
    struct placed_call_key {
        u32 caller, callee; /* raw frames */
    } key;
    u32 site; /* a raw frame */
};

struct call_placer {
    struct raw_frames *raw_frames;
    TABLE(struct calling_function) functions;
    TABLE(struct placed_call) placed;
};

void call_placer_init(struct call_placer *placer, struct raw_frames *raw_frames);
void call_placer_deinit(struct call_placer *placer);

/* Takes and returns raw frames. The result is `caller` itself if its call cannot be found. */
u32 call_placer_place(struct call_placer *placer, u32 caller, u32 callee);
