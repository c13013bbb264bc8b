/*
 * Decodes one chunk of a trace: reads its packets, and has a walker follow them through the code.
 *
 * Trouble costs the stretch up to the next place where the CPU states an address outright. That is
 * a PSB, or while the packets are sound also a FUP or a TIP.PGE. A TIP is no such place, since the
 * bits for the branches after it may have come before it.
 */
#pragma once

#include "parser/pt/chunks.h"
#include "parser/pt/walker.h"

struct pt_settings {
    struct pt_rates rates;
    bool compresses_returns;
    bool spreads_time; /* otherwise only each stretch's sum is right, which is quicker */
};

struct pt_flow {
    const struct pt_chunk *chunk;
    struct pt_reader reader;
    struct pt_clock clock;
    struct pt_scene scene;
    struct pt_walker walker;

    enum {
        FLOW_OFF,
        FLOW_ON,
        FLOW_OVERFLOWED, /* the next FUP says where tracing goes on */
        FLOW_ADRIFT,     /* until a packet states an address */
        FLOW_LOST,       /* until the next PSB */
        FLOW_DONE,
    } state;
    enum { FUP_INTERRUPTS, FUP_ONLY_LOCATES, FUP_BEGINS_TRANSACTION, FUP_ABORTS } next_fup;
    bool is_diverted; /* a FUP has said where from, so the next TIP needs no branch */
    bool in_guest;
    enum x86_width next_width;

    u64 proven_time; /* it is no earlier than this, whatever the clock says */
    u64 paid_time, paid_cycles;
    bool time_has_moved; /* since it was last paid for */
    bool scene_is_stale; /* or since the scene was checked against it */

    bool is_in_gap;         /* the last of the steps' gaps has yet to end */
    struct pt_gap last_gap; /* since the last PSB; its cause is CAUSE_NONE if there was none */

    /* The flow as it was where this stretch began, if that may have run in later code. */
    struct pt_retry *retry;
    bool may_retry, must_retry;
};

/* The chunk, the settings and the steps are borrowed. The flow must not move afterwards. */
void pt_flow_init(struct pt_flow *flow, const struct pt_chunk *chunk, u32 buffer,
                  const struct pt_settings *settings, struct pt_steps *steps);
void pt_flow_deinit(struct pt_flow *flow);

/* Replaces the steps with the next ones: all of the chunk's, unless they are very many. */
void pt_flow_decode(struct pt_flow *flow, struct pt_blocks *blocks);

static inline bool pt_flow_is_done(const struct pt_flow *flow)
{
    return flow->state == FLOW_DONE;
}
