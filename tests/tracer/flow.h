/*
 * One processor's trace unit, set to trace user mode: which packets follow from what runs.
 *
 *     stopped --flow_start--> in the kernel --flow_resume--> in user mode
 *             <--flow_stop---               <--flow_interrupt, or a system call--
 */
#pragma once

#include "tests/tracer/instruction.h"
#include "tests/tracer/packets.h"

#define RETURN_STACK_SIZE 64

/* Whether the trace holds an instruction, or why not. tests/support/pt.py has the same order. */
enum fate {
    FATE_HELD,
    FATE_OVERFLOW,
    FATE_LOST,
    FATE_FILTERED,
    FATE_OVERWRITTEN,
    FATE_INTERRUPT, /* INT n is reported like a fault: as if it had not run */
};

/* The addresses that are traced. */
struct range {
    u64 start, end;
};

struct flow {
    struct packets packets;
    bool in_user_mode;
    bool is_enabled; /* in user mode and within the filter: the manual's PacketEn */
    bool needs_psb;
    unsigned bits;    /* the mode that the trace last gave, or 0 */
    enum fate loss;   /* FATE_HELD unless packets are being dropped */
    bool sent_branch; /* the last instruction has a TNT bit or a TIP */

    u64 returns[RETURN_STACK_SIZE];
    unsigned return_top, return_count;
};

void flow_init(struct flow *flow, const struct options *options);
void flow_deinit(struct flow *flow);

void flow_start(struct flow *flow);
void flow_stop(struct flow *flow);

/* `next` is about to run. */
void flow_resume(struct flow *flow, const struct instruction *next, struct range traced);
void flow_interrupt(struct flow *flow, u64 next_address);

enum fate flow_execute(struct flow *flow, const struct instruction *instruction, u64 next_address,
                       unsigned cycles, struct range traced);

/* Drops packets, with FATE_OVERFLOW or FATE_LOST. Only the first can end in user mode. */
void flow_begin_loss(struct flow *flow, enum fate loss);
void flow_end_loss(struct flow *flow, u64 next_address);
