#include "tests/tracer/flow.h"

void flow_init(struct flow *flow, const struct options *options)
{
    *flow = (struct flow){.packets = {.options = options, .is_silent = true}, .needs_psb = true};
}

void flow_deinit(struct flow *flow)
{
    out_deinit(&flow->packets.bytes);
}

static bool contains(struct range range, u64 address)
{
    return address >= range.start && address < range.end;
}

static void send_psb_if_due(struct flow *flow, u64 next_address)
{
    struct packets *packets = &flow->packets;
    flow->needs_psb |=
        packets_offset(packets) - packets->psb_offset >= packets->options->psb_period;
    if (!flow->needs_psb || flow->loss)
        return;
    packets_psb(packets, flow->is_enabled ? next_address : NO_IP, flow->bits);
    flow->needs_psb = false;
    flow->return_count = 0;
    if (!flow->is_enabled)
        flow->bits = 0;
}

void flow_start(struct flow *flow)
{
    flow->packets.is_silent = false;
    flow->packets.last_ip = NO_IP;
    flow->bits = 0;
    if (flow->needs_psb)
        send_psb_if_due(flow, NO_IP);
    else
        packets_clocks(&flow->packets);
    if (!flow->packets.options->cpus) /* the thread may be on another processor now */
        flow->return_count = 0;
}

void flow_stop(struct flow *flow)
{
    flow->packets.is_silent = true;
}

static void enable(struct flow *flow, u64 address, unsigned bits)
{
    flow->is_enabled = true;
    if (flow->loss)
        return;
    if (flow->bits != bits)
        packets_mode(&flow->packets, bits);
    flow->bits = bits;
    packets_ip(&flow->packets, TIP_PGE, address);
}

static void disable(struct flow *flow, u64 target)
{
    if (flow->is_enabled && !flow->loss)
        packets_ip(&flow->packets, TIP_PGD, target);
    flow->is_enabled = false;
}

static void enter_kernel(struct flow *flow)
{
    disable(flow, NO_IP);
    flow->in_user_mode = false;
    if (flow->bits != 64) /* the kernel's, so the mode changes twice */
        flow->bits = 0;
}

void flow_resume(struct flow *flow, const struct instruction *next, struct range traced)
{
    send_psb_if_due(flow, NO_IP);
    flow->in_user_mode = true;
    if (contains(traced, next->address))
        enable(flow, next->address, next->bits);
}

void flow_interrupt(struct flow *flow, u64 next_address)
{
    if (flow->is_enabled && !flow->loss)
        packets_ip(&flow->packets, FUP, next_address);
    enter_kernel(flow);
}

static void push_return(struct flow *flow, u64 address)
{
    flow->returns[++flow->return_top % RETURN_STACK_SIZE] = address;
    flow->return_count = MIN(flow->return_count + 1, RETURN_STACK_SIZE);
}

/* Every return pops, whether or not it goes where its call foretold. */
static bool pop_return(struct flow *flow, u64 address)
{
    if (!flow->return_count)
        return false;
    flow->return_count--;
    return flow->returns[flow->return_top-- % RETURN_STACK_SIZE] == address;
}

/* False if the code alone says where the instruction leads. */
static bool send_branch(struct flow *flow, const struct instruction *instruction, u64 target)
{
    struct packets *packets = &flow->packets;
    if (instruction->kind == CALL || instruction->kind == INDIRECT_CALL)
        push_return(flow, instruction_end(instruction));

    switch (instruction->kind) {
    case CONDITIONAL:
        packets_tnt(packets, target != instruction_end(instruction));
        return true;
    case INDIRECT_JUMP:
    case INDIRECT_CALL:
        packets_deferrable_tip(packets, target);
        return true;
    case RETURN:
        if (pop_return(flow, target) && packets->options->return_compression)
            packets_tnt(packets, true);
        else /* never deferred, or the next TNT bit would be taken for its own */
            packets_ip(packets, TIP, target);
        return true;
    default:
        return false;
    }
}

enum fate flow_execute(struct flow *flow, const struct instruction *instruction, u64 next_address,
                       unsigned cycles, struct range traced)
{
    send_psb_if_due(flow, instruction->address);
    packets_wait_until(&flow->packets, flow->packets.now + cycles);
    enum fate fate = flow->is_enabled ? flow->loss : FATE_FILTERED;
    flow->sent_branch = false;

    if (instruction->kind == SOFTWARE_INTERRUPT) {
        flow_interrupt(flow, instruction->address);
        return fate ? fate : FATE_INTERRUPT;
    }
    /* A filter is looked at only when a branch is taken. */
    bool crosses_filter = next_address != instruction_end(instruction) &&
                          contains(traced, next_address) != flow->is_enabled;
    if (instruction->kind == SYSTEM_CALL) {
        enter_kernel(flow);
    } else if (crosses_filter && flow->is_enabled) {
        disable(flow, next_address);
        flow->return_count = 0;
    } else if (crosses_filter) {
        enable(flow, next_address, instruction->bits);
    } else if (fate == FATE_HELD) {
        flow->sent_branch = send_branch(flow, instruction, next_address);
    }
    return fate;
}

void flow_begin_loss(struct flow *flow, enum fate loss)
{
    packets_flush(&flow->packets);
    flow->packets.is_silent = true;
    flow->loss = loss;
    flow->return_count = 0;
}

void flow_end_loss(struct flow *flow, u64 next_address)
{
    enum fate loss = flow->loss;
    flow->loss = FATE_HELD;
    if (loss == FATE_LOST) {
        flow->needs_psb = true;
        flow_start(flow);
        return;
    }
    flow->packets.is_silent = false;
    packets_overflow(&flow->packets);
    if (flow->is_enabled)
        packets_ip(&flow->packets, FUP, next_address);
}
