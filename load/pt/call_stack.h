/*
 * Reconstructs a thread's call stack from its control flow. A trace has no stack pointer, so a call
 * pushes a frame and a return pops one. Where that does not fit, the target decides:
 *
 *     a jump to the start of another function     is a tail call, which replaces its caller
 *     a jump into a function on the stack         unwinds to it, as longjmp and exceptions do
 *     resuming at the start of a function         after a system call or interrupt, is a signal
 *     a return from the outermost known frame     reveals the caller of all the earlier code
 *     anything else                               is a switch to another stack, which is unknown
 *
 * For each step, call call_stack_arrive() and then call_stack_leave(). The latter only notes the
 * control transfer that ends the step. The stack changes at the next arrival, when the target of
 * the transfer is known.
 */
#pragma once

#include "parser/pt/steps.h"

/* Which instruction a frame is at, relative to its block. */
enum frame_position { AT_BLOCK_END, AT_BLOCK_START, BEFORE_BLOCK };

enum frame_kind {
    FRAME_CALL,
    FRAME_LOCAL_CALL, /* within one function, as a retpoline makes */
    FRAME_TRAP,
    FRAME_SIGNAL,      /* or a callback from code that is not traced */
    FRAME_SIGNAL_DONE, /* the handler has returned, and sigreturn is under way */
    FRAME_UNTRACED,    /* stands for frames that were entered while tracing was off */
};

struct stack_frame {
    u64 return_addr;
    struct pt_block *block; /* NULL if nothing is mapped there */
    u32 node;               /* for the consumer; valid only in the first `unchanged_count` frames */
    u8 kind, position;
};

/* How control left the last step. A trap is a system call or an interrupt. */
enum transfer {
    TRANSFER_UNKNOWN,
    TRANSFER_NONE,
    TRANSFER_JUMP,
    TRANSFER_CALL,
    TRANSFER_RETURN,
    TRANSFER_TRAP,
    TRANSFER_TRAP_RETURN,
    TRANSFER_UNTRACED,
};

/* A zeroed stack is that of a thread about which nothing is known. */
struct call_stack {
    VEC(struct stack_frame) frames; /* the callers, outermost first */
    size_t unchanged_count;         /* the consumer raises this, and popping frames lowers it */
    enum cause truncation;          /* why outer callers may be missing, or CAUSE_NONE */
    bool began_in_trampoline;       /* the outermost known frame returned to a trampoline */

    enum transfer transfer;
    struct stack_frame from;    /* the source of the transfer, which a call would push */
    bool is_new_thread;         /* with TRANSFER_UNKNOWN: the next arrival has no callers */
    enum cause next_truncation; /* otherwise, why its callers are unknown */

    VEC(struct stack_frame) before_transaction;
    struct stack_frame transaction_start;
    bool in_transaction;
};

void call_stack_deinit(struct call_stack *stack);

/* The flags that call_stack_arrive() returns. */
#define ARRIVAL_ENTERS 1    /* a function was called */
#define ARRIVAL_RESTARTS 2  /* the stack is unrelated to the previous one */
#define ARRIVAL_REVEALS 4   /* `from` is the caller of all the earlier code */
#define ARRIVAL_AMBIGUOUS 8 /* several frames fitted an unwind, and the innermost was chosen */

static inline bool call_stack_returns_to(const struct call_stack *stack, u64 runtime_addr)
{
    return stack->frames.count && vec_last(&stack->frames)->return_addr == runtime_addr;
}

/* Applies the pending transfer if it is one of the usual kinds, and otherwise returns false. */
static ALWAYS_INLINE bool call_stack_arrive_quickly(struct call_stack *stack,
                                                    const struct pt_block *to, u64 runtime_addr,
                                                    unsigned *arrival)
{
    *arrival = 0;
    if (stack->transfer == TRANSFER_CALL && to->info.starts_function) {
        vec_reserve(&stack->frames, 1);
        stack->frames.items[stack->frames.count++] =
            (struct stack_frame){stack->from.return_addr, .block = stack->from.block};
        *arrival = ARRIVAL_ENTERS;
        return true;
    }
    if (stack->transfer == TRANSFER_RETURN && call_stack_returns_to(stack, runtime_addr)) {
        stack->frames.count--;
        stack->unchanged_count = MIN(stack->unchanged_count, stack->frames.count);
        return true;
    }
    if (stack->transfer == TRANSFER_JUMP) { /* within a function, or a tail call */
        *arrival = to->info.starts_function ? ARRIVAL_ENTERS : 0;
        return to->info.function &&
               (to->info.function != stack->from.block->info.function) == to->info.starts_function;
    }
    return stack->transfer == TRANSFER_NONE;
}

unsigned call_stack_arrive_slowly(struct call_stack *stack, struct pt_block *to, u64 runtime_addr);

/* Applies the pending transfer, whose target is `to`. That is NULL if nothing is mapped there. */
static ALWAYS_INLINE unsigned call_stack_arrive(struct call_stack *stack, struct pt_block *to,
                                                u64 runtime_addr)
{
    unsigned arrival;
    return to && call_stack_arrive_quickly(stack, to, runtime_addr, &arrival)
               ? arrival
               : call_stack_arrive_slowly(stack, to, runtime_addr);
}

/* Notes a transfer from the end of a block. */
static inline void call_stack_leave_block(struct call_stack *stack, enum transfer transfer,
                                          struct pt_block *block, u64 end_addr)
{
    stack->transfer = transfer;
    stack->from = (struct stack_frame){end_addr, .block = block};
}

static inline void call_stack_leave(struct call_stack *stack, const struct pt_step *step)
{
    static const u8 transfers[KIND_MIXED] = {
        [KIND_CONDITIONAL] = TRANSFER_JUMP,   [KIND_JUMP] = TRANSFER_JUMP,
        [KIND_INDIRECT_JUMP] = TRANSFER_JUMP, [KIND_CALL] = TRANSFER_CALL,
        [KIND_INDIRECT_CALL] = TRANSFER_CALL, [KIND_RETURN] = TRANSFER_RETURN,
        [KIND_SYSTEM_CALL] = TRANSFER_TRAP,   [KIND_SYSTEM_RETURN] = TRANSFER_TRAP_RETURN,
        [KIND_INTERRUPT] = TRANSFER_TRAP,     [KIND_INTERRUPT_RETURN] = TRANSFER_TRAP_RETURN,
    };
    struct pt_block *last = step->last;
    enum transfer taken = last->ending == ENDS_IN_JUMP ? TRANSFER_JUMP : transfers[last->kind];
    call_stack_leave_block(stack, step->branched ? taken : TRANSFER_NONE, last, pt_step_end(step));
}

/*
 * For a stack that has only the innermost frames, all pushed by calls: returns whether the effect
 * of the pending transfer may depend on the others.
 */
bool call_stack_needs_outer_frames(const struct call_stack *stack, const struct pt_block *to,
                                   u64 runtime_addr);

/* Takes the place of call_stack_leave() for a mark that has an address. */
void call_stack_pass_mark(struct call_stack *stack, const struct pt_step *mark);

/* Notes that tracing was disabled while the thread was running. */
void call_stack_pause(struct call_stack *stack);

/* Returns whether the pending transfer could lead to this address. */
bool call_stack_can_reach(const struct call_stack *stack, u64 runtime_addr);

/*
 * Discards the stack at the next arrival. `why` says why that arrival's callers are unknown, and
 * CAUSE_NONE means that it has none.
 */
void call_stack_forget(struct call_stack *stack, enum cause why);

/* Gives a new process the stack of the thread that is forking it, if that is known. */
void call_stack_inherit(struct call_stack *child, const struct call_stack *parent);
