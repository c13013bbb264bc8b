/*
 * Decodes one chunk of a trace into steps. The flow decoder reads the packets, keeps the time and
 * the execution context, and drives a walker through the code.
 *
 * Decoding never fails. An error becomes a gap, which lasts until a packet gives the current IP.
 * That is a PSB or, if the packets themselves are intact, a FUP or a TIP.PGE. A TIP is not enough,
 * because the CPU may defer it, so that the TNT bits of later branches come before it.
 *
 * A "region" is the part of the trace from one point where decoding starts or resumes to the next.
 */
#pragma once

#include "parser/pt/chunks.h"
#include "parser/pt/walker.h"

struct pt_flow {
    const struct pt_chunk *chunk;
    struct pt_reader reader;
    struct pt_clock clock;
    struct pt_exec_context exec_context;
    struct pt_walker walker;

    enum {
        FLOW_OFF,
        FLOW_ON,
        FLOW_OVERFLOWED, /* the next FUP says where tracing resumes */
        FLOW_AWAITS_IP,  /* in a gap, until a FUP, a TIP.PGE or a PSB */
        FLOW_AWAITS_PSB, /* in a gap, until the next PSB */
        FLOW_DONE,
    } state;
    enum { FUP_INTERRUPTS, FUP_STATUS_ONLY, FUP_BEGINS_TRANSACTION, FUP_ABORTS } next_fup;
    bool in_async_branch; /* a FUP gave the source, so the next TIP belongs to no instruction */
    bool in_guest;
    enum x86_width next_width;

    u64 min_time; /* a lower bound on the time, which may be later than the clock */
    u64 distributed_time, distributed_cycles;
    size_t timed_position;  /* in the chunk: where time was last distributed */
    bool is_ahead_of_clock; /* the distributed time includes an estimate */
    bool has_new_time;      /* the clock has advanced since time was last distributed */
    bool context_is_stale;  /* the clock has advanced since the context was checked against it */

    bool is_in_gap;         /* the last gap in the steps has not ended yet */
    struct pt_gap last_gap; /* the last since the last PSB; without one, its cause is CAUSE_NONE */

    /*
     * A copy of the decoder at the start of this region. It is made if code was replaced at about
     * that time, so that after a mismatch the region can be decoded again with the newer code.
     */
    struct pt_retry *retry;
    bool may_retry, must_retry;
};

/* The chunk, the settings and the steps are borrowed. The flow must not move afterwards. */
void pt_flow_init(struct pt_flow *flow, const struct pt_chunk *chunk, u32 buffer,
                  const struct pt_settings *settings, struct pt_steps *steps);
void pt_flow_deinit(struct pt_flow *flow);

/*
 * Replaces the steps with the next batch. That is the whole chunk unless the chunk has very many,
 * so call this until pt_flow_is_done().
 */
void pt_flow_decode(struct pt_flow *flow, struct pt_block_cache *cache);

static inline bool pt_flow_is_done(const struct pt_flow *flow)
{
    return flow->state == FLOW_DONE;
}
