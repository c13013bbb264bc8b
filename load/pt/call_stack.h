/*
 * A thread's stack, rebuilt from where its code went. A trace has no stack pointer, so a call is
 * taken to push a frame and a return to pop one, and where that does not fit, the target decides:
 *
 *     a jump to the start of another function    is a tail call, and takes its caller's place
 *     a jump into a function that is a caller    unwinds to it, as longjmp and exceptions do
 *     going on at the start of a function        after a system call or interrupt, is a signal
 *     a return from the outermost known frame    shows who had called it all along
 *     anything else                              is on some other stack, of which nothing is known
 *
 * The way out of each step is told first, and takes effect with the next arrival.
 */
#pragma once

#include "parser/pt/steps.h"

/* Which instruction a frame stands at. */
enum spot { SPOT_END, SPOT_START, SPOT_BEFORE_START };

enum frame_kind {
    FRAME_CALL,
    FRAME_LOCAL_CALL, /* within one function, as a retpoline makes */
    FRAME_TRAP,
    FRAME_SIGNAL,      /* or a call back from code that is not traced */
    FRAME_SIGNAL_DONE, /* its handler has returned, and the kernel is being asked to resume it */
    FRAME_UNSEEN,      /* stands for frames that were entered while tracing was off */
};

struct stack_frame {
    u64 return_addr;
    struct pt_block *block; /* NULL where nothing is mapped */
    u32 node;               /* the user's, and kept only in the first `settled` frames */
    u8 kind, spot;
};

enum way_out {
    WAY_UNKNOWN,
    WAY_ONWARD,
    WAY_JUMP,
    WAY_CALL,
    WAY_RETURN,
    WAY_TRAP,
    WAY_TRAP_RETURN,
    WAY_UNTRACED,
};

/* Zeroed: a thread of which nothing is known. */
struct call_stack {
    VEC(struct stack_frame) frames; /* the callers, outermost first */
    size_t settled;                 /* lowered whenever frames go */
    enum cause cut;                 /* why there may be callers beyond the first, or CAUSE_NONE */
    bool began_in_trampoline;       /* which the outermost known frame returned to */

    enum way_out way;
    struct stack_frame from; /* the frame that the way out would leave behind */
    bool is_born;            /* with WAY_UNKNOWN: the next arrival has no callers */
    enum cause next_cut;     /* otherwise, why they are not known */

    VEC(struct stack_frame) before_transaction;
    struct stack_frame transaction_start;
    bool in_transaction;
};

void call_stack_deinit(struct call_stack *stack);

/* What an arrival did. */
#define ARRIVAL_ENTERS 1    /* a function was called */
#define ARRIVAL_RESTARTS 2  /* the frames have nothing to do with those before */
#define ARRIVAL_REVEALS 4   /* `from` is the caller of all that came before */
#define ARRIVAL_AMBIGUOUS 8 /* it unwound to the innermost of several frames that would fit */

unsigned call_stack_arrive_slowly(struct call_stack *stack, struct pt_block *to, u64 runtime_addr);

/* `to` may be NULL. */
static ALWAYS_INLINE unsigned call_stack_arrive(struct call_stack *stack, struct pt_block *to,
                                                u64 runtime_addr)
{
    if (stack->way == WAY_CALL && to && to->role.starts_function) {
        vec_reserve(&stack->frames, 1);
        stack->frames.items[stack->frames.count++] =
            (struct stack_frame){stack->from.return_addr, .block = stack->from.block};
        return ARRIVAL_ENTERS;
    }
    if (stack->way == WAY_RETURN && stack->frames.count &&
        vec_last(&stack->frames)->return_addr == runtime_addr) {
        stack->frames.count--;
        stack->settled = MIN(stack->settled, stack->frames.count);
        return 0;
    }
    return call_stack_arrive_slowly(stack, to, runtime_addr);
}

static inline void call_stack_leave(struct call_stack *stack, const struct pt_step *step)
{
    static const u8 ways[KIND_MIXED] = {
        [KIND_CONDITIONAL] = WAY_JUMP,   [KIND_JUMP] = WAY_JUMP,
        [KIND_INDIRECT_JUMP] = WAY_JUMP, [KIND_CALL] = WAY_CALL,
        [KIND_INDIRECT_CALL] = WAY_CALL, [KIND_RETURN] = WAY_RETURN,
        [KIND_SYSTEM_CALL] = WAY_TRAP,   [KIND_SYSTEM_RETURN] = WAY_TRAP_RETURN,
        [KIND_INTERRUPT] = WAY_TRAP,     [KIND_INTERRUPT_RETURN] = WAY_TRAP_RETURN,
    };
    struct pt_block *last = step->last;
    stack->way = !step->branched                ? WAY_ONWARD
                 : last->ending == ENDS_IN_JUMP ? WAY_JUMP
                                                : ways[last->kind];
    stack->from = (struct stack_frame){step->runtime_addr + (u64)(i64)step->span, .block = last};
}

/* After arriving at a mark with an address. */
void call_stack_pass_mark(struct call_stack *stack, const struct pt_step *mark);

/* The thread goes where the trace does not follow. */
void call_stack_pause(struct call_stack *stack);

/* Whether the way out allows that the next instruction is at this address. */
bool call_stack_can_reach(const struct call_stack *stack, u64 runtime_addr);

/* Nothing that is known will hold at the next arrival. With CAUSE_NONE, that will have no callers.
 */
void call_stack_forget(struct call_stack *stack, enum cause why);

/* Gives a new process the stack of the thread that is forking it, if that is known. */
void call_stack_inherit(struct call_stack *child, const struct call_stack *parent);
