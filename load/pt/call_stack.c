#include "load/pt/call_stack.h"

#define NOT_FOUND SIZE_MAX

void call_stack_deinit(struct call_stack *stack)
{
    vec_deinit(&stack->frames);
    vec_deinit(&stack->before_transaction);
}

static const struct pt_code_info *info_of(const struct pt_block *block)
{
    static const struct pt_code_info unknown;
    return block ? &block->info : &unknown;
}

static bool are_one_function(const struct pt_block *a, const struct pt_block *b)
{
    return info_of(a)->function && info_of(a)->function == info_of(b)->function;
}

/* In code without symbols, any address could be the start of a function. */
static bool may_start_function(const struct pt_block *block)
{
    return info_of(block)->starts_function || !info_of(block)->function;
}

static bool top_is(const struct call_stack *stack, enum frame_kind kind)
{
    return stack->frames.count && vec_last(&stack->frames)->kind == kind;
}

static void push(struct call_stack *stack, enum frame_kind kind)
{
    stack->from.kind = kind;
    vec_push(&stack->frames, stack->from);
}

static void pop_down_to(struct call_stack *stack, size_t count)
{
    stack->frames.count = count;
    stack->unchanged_count = MIN(stack->unchanged_count, count);
}

/* Pops the frame and all those inside it, and makes it the source of the transfer. */
static void resume_frame(struct call_stack *stack, size_t frame)
{
    stack->from = stack->frames.items[frame];
    pop_down_to(stack, frame);
}

static unsigned restart(struct call_stack *stack, enum cause truncation)
{
    pop_down_to(stack, 0);
    stack->truncation = truncation;
    stack->in_transaction = stack->began_in_trampoline = false;
    return ARRIVAL_RESTARTS;
}

static unsigned reveal_caller(struct call_stack *stack, struct pt_block *caller,
                              enum frame_position position)
{
    if (stack->frames.count || !stack->truncation)
        return restart(stack, CAUSE_OTHER_STACK);
    stack->from = (struct stack_frame){.block = caller, .position = position};
    stack->in_transaction = stack->began_in_trampoline = false;
    return ARRIVAL_REVEALS;
}

/*
 * Finds the innermost frame below `end` that has this return address or, if that is 0, that is in
 * the same function as `to`.
 */
static size_t find_frame(const struct call_stack *stack, size_t end, const struct pt_block *to,
                         u64 return_addr)
{
    while (end--) {
        const struct stack_frame *frame = &stack->frames.items[end];
        if (return_addr ? frame->return_addr == return_addr : are_one_function(frame->block, to))
            return end;
    }
    return NOT_FOUND;
}

static bool unwind(struct call_stack *stack, const struct pt_block *to, u64 return_addr,
                   unsigned *arrival)
{
    size_t frame = find_frame(stack, stack->frames.count, to, return_addr);
    if (frame == NOT_FOUND)
        return false;
    *arrival = find_frame(stack, frame, to, return_addr) == NOT_FOUND ? 0 : ARRIVAL_AMBIGUOUS;
    pop_down_to(stack, frame);
    return true;
}

/* Code may call over some data just to learn its address. Such a call never returns. */
static void drop_earlier_local_call(struct call_stack *stack)
{
    for (size_t frame = stack->frames.count;
         frame-- && stack->frames.items[frame].kind == FRAME_LOCAL_CALL;) {
        if (stack->frames.items[frame].return_addr == stack->from.return_addr)
            pop_down_to(stack, frame);
    }
}

static bool is_local_call(const struct pt_block *from, const struct pt_block *to)
{
    return !info_of(to)->starts_symbol && are_one_function(from, to);
}

static unsigned after_call(struct call_stack *stack, const struct pt_block *to)
{
    bool is_local = is_local_call(stack->from.block, to);
    if (is_local)
        drop_earlier_local_call(stack);
    push(stack, is_local ? FRAME_LOCAL_CALL : FRAME_CALL);
    return is_local ? 0 : ARRIVAL_ENTERS;
}

/* Functions are identified by name, and two static functions can have the same one. */
static bool enters_function_of_same_name(const struct pt_block *from, const struct pt_block *to)
{
    return to->info.starts_function && !from->info.is_secondary_part &&
           from->code->symbol_offset != to->code->symbol_offset;
}

/* Whether a jump can have left its function for one that is on the stack, or for another stack. */
static bool may_unwind(const struct pt_block *from, const struct pt_block *to)
{
    return !are_one_function(from, to) && !info_of(to)->starts_function &&
           from->kind != KIND_JUMP && from->kind != KIND_CONDITIONAL &&
           (info_of(to)->function || from->code->loads_stack_pointer);
}

static unsigned after_jump(struct call_stack *stack, const struct pt_block *to)
{
    const struct pt_block *from = stack->from.block;
    unsigned arrival = 0;
    if (are_one_function(from, to))
        return enters_function_of_same_name(from, to) ? ARRIVAL_ENTERS : 0;
    if (info_of(to)->starts_function)
        return ARRIVAL_ENTERS;
    if (!may_unwind(from, to) || unwind(stack, to, 0, &arrival))
        return arrival;
    if (from->code->loads_stack_pointer)
        return restart(stack, CAUSE_OTHER_STACK);
    /*
     * An interrupt between loading the stack pointer and the jump hides the load. The target may
     * then be a frame from before the stack was known.
     */
    return stack->truncation && info_of(from)->function && info_of(to)->function
               ? restart(stack, stack->truncation)
               : 0;
}

/* Handles a return whose target is not the innermost frame's return address. */
static unsigned after_return(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    size_t count = stack->frames.count;
    unsigned arrival = 0;
    if (top_is(stack, FRAME_LOCAL_CALL)) { /* the return address was replaced, or dropped */
        pop_down_to(stack, count - 1);
        if (!call_stack_returns_to(stack, runtime_addr))
            return after_jump(stack, to);
    } else if (top_is(stack, FRAME_SIGNAL)) {
        vec_last(&stack->frames)->kind = FRAME_SIGNAL_DONE;
        return 0;
    } else if (top_is(stack, FRAME_UNTRACED)) {
        if (count > 1 && are_one_function(stack->frames.items[count - 2].block, to) &&
            stack->frames.items[count - 2].kind == FRAME_CALL)
            pop_down_to(stack, count - 2);
        return 0;
    }
    if (call_stack_returns_to(stack, runtime_addr)) {
        pop_down_to(stack, stack->frames.count - 1);
        return 0;
    }
    if (unwind(stack, to, runtime_addr, &arrival) ||
        (!info_of(to)->starts_function && unwind(stack, to, 0, &arrival)))
        return arrival;
    /* The function pushed the address itself, and used the return as a jump. */
    if (stack->frames.count && are_one_function(stack->from.block, to))
        return 0;
    /*
     * No return address is the start of a function, so the target is a trampoline, such as the one
     * that a signal handler returns to.
     */
    if (info_of(to)->starts_function && !stack->frames.count && stack->truncation) {
        arrival = restart(stack, stack->truncation);
        stack->began_in_trampoline = true;
        return arrival;
    }
    return reveal_caller(stack, to, BEFORE_BLOCK);
}

/* A thread resumes where it stopped or, if a system call is restarted, one instruction earlier. */
static bool is_resumed(const struct stack_frame *from, u64 runtime_addr)
{
    const struct pt_block *block = from->block;
    bool is_system_call = from->position == AT_BLOCK_END && block &&
                          (block->kind == KIND_SYSTEM_CALL || block->kind == KIND_INTERRUPT);
    return runtime_addr == from->return_addr ||
           (is_system_call &&
            runtime_addr == from->return_addr - block->code->lengths[block->count - 1]);
}

/*
 * The kernel disables tracing deep inside the scheduler or an interrupt handler, and enables it
 * again in other functions. Only the frames from the scheduler or the trap outwards remain valid.
 */
static bool skip_untraced_frames(struct call_stack *stack)
{
    size_t kept = stack->frames.count;
    while (kept && stack->frames.items[kept - 1].kind != FRAME_TRAP &&
           !info_of(stack->frames.items[kept - 1].block)->is_scheduler)
        kept--;
    if (kept) {
        pop_down_to(stack, kept);
        vec_push(&stack->frames, {.kind = FRAME_UNTRACED});
    }
    return kept;
}

/* The thread is back from the kernel or from outside the filter. `from` is where it stopped. */
static unsigned after_untraced_code(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    if (is_resumed(&stack->from, runtime_addr))
        return 0;
    if (info_of(to)->starts_program)
        return restart(stack, CAUSE_NONE);
    /* The signal interrupted code from before the stack was known. */
    if (stack->began_in_trampoline && !stack->frames.count)
        return restart(stack, stack->truncation);
    if (top_is(stack, FRAME_SIGNAL_DONE)) {
        resume_frame(stack, stack->frames.count - 1);
        if (is_resumed(&stack->from, runtime_addr))
            return 0;
    }

    unsigned arrival = 0;
    if (call_stack_returns_to(stack, runtime_addr)) {
        pop_down_to(stack, stack->frames.count - 1);
    } else if (may_start_function(to)) {
        push(stack, FRAME_SIGNAL);
        arrival = ARRIVAL_ENTERS;
    } else if (!are_one_function(stack->from.block, to) && !unwind(stack, to, 0, &arrival)) {
        arrival = restart(stack, stack->truncation ? stack->truncation : CAUSE_OTHER_STACK);
    }
    return arrival;
}

static unsigned after_trap_return(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    if (runtime_addr == stack->from.return_addr) /* an IRET that only serializes */
        return 0;
    size_t frame = stack->frames.count;
    while (frame && stack->frames.items[frame - 1].kind != FRAME_TRAP)
        frame--;
    if (frame) {
        resume_frame(stack, frame - 1);
        return after_untraced_code(stack, to, runtime_addr);
    }
    if (info_of(to)->starts_program)
        return restart(stack, CAUSE_NONE);
    pop_down_to(stack, 0);
    return reveal_caller(stack, to, AT_BLOCK_START);
}

static unsigned after_unknown(struct call_stack *stack, const struct pt_block *to)
{
    const struct pt_code_info *info = info_of(to);
    enum cause truncation = stack->next_truncation ? stack->next_truncation : CAUSE_BEFORE_TRACE;
    bool is_called =
        info->starts_function && !info->starts_program && truncation == CAUSE_BEFORE_TRACE;
    return restart(stack, stack->is_new_thread || info->starts_program ? CAUSE_NONE : truncation) |
           (is_called ? ARRIVAL_ENTERS : 0);
}

unsigned call_stack_arrive_slowly(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    switch (stack->transfer) {
    case TRANSFER_NONE:
        return 0;
    case TRANSFER_CALL:
        return after_call(stack, to);
    case TRANSFER_JUMP:
        return after_jump(stack, to);
    case TRANSFER_RETURN:
        return after_return(stack, to, runtime_addr);
    case TRANSFER_TRAP:
        push(stack, FRAME_TRAP);
        return ARRIVAL_ENTERS;
    case TRANSFER_TRAP_RETURN:
        return after_trap_return(stack, to, runtime_addr);
    case TRANSFER_UNTRACED:
        if (info_of(to)->in_kernel && info_of(stack->from.block)->in_kernel &&
            stack->from.position == AT_BLOCK_START && skip_untraced_frames(stack))
            return 0;
        return after_untraced_code(stack, to, runtime_addr);
    default:
        return after_unknown(stack, to);
    }
}

bool call_stack_needs_outer_frames(const struct call_stack *stack, const struct pt_block *to,
                                   u64 runtime_addr)
{
    size_t count = stack->frames.count;
    switch (stack->transfer) {
    case TRANSFER_NONE:
        return false;
    case TRANSFER_CALL: /* a local call may drop earlier ones, back to the last ordinary call */
        return !count && is_local_call(stack->from.block, to);
    case TRANSFER_JUMP:
        return may_unwind(stack->from.block, to);
    case TRANSFER_RETURN:
        if (call_stack_returns_to(stack, runtime_addr))
            return false;
        /* By the rule for calls above, a local call's frame is never the outermost here. */
        return !top_is(stack, FRAME_LOCAL_CALL) ||
               (stack->frames.items[count - 2].return_addr != runtime_addr &&
                may_unwind(stack->from.block, to));
    default:
        return true;
    }
}

#define COPY_FRAMES(to, from)      \
    do {                           \
        (to)->count = 0;           \
        vec_foreach (frame_, from) \
            vec_push(to, *frame_); \
    } while (0)

void call_stack_pass_mark(struct call_stack *stack, const struct pt_step *mark)
{
    stack->from = (struct stack_frame){mark->runtime_addr, mark->first, .position = AT_BLOCK_START};
    stack->transfer = mark->kind == STEP_INTERRUPT ? TRANSFER_TRAP : TRANSFER_NONE;
    if (mark->kind == STEP_TRANSACTION) {
        COPY_FRAMES(&stack->before_transaction, &stack->frames);
        stack->transaction_start = stack->from;
        stack->in_transaction = true;
    } else if (mark->kind == STEP_ABORT && stack->in_transaction) {
        COPY_FRAMES(&stack->frames, &stack->before_transaction);
        stack->from = stack->transaction_start;
        stack->unchanged_count = 0;
        stack->in_transaction = false;
    } else if (mark->kind == STEP_ABORT) {
        call_stack_forget(stack, CAUSE_OTHER_STACK);
    }
}

void call_stack_pause(struct call_stack *stack)
{
    if (stack->transfer ==
        TRANSFER_TRAP_RETURN) /* only the kernel is traced, and the thread left it */
        call_stack_forget(stack, CAUSE_NONE);
    else if (stack->transfer == TRANSFER_RETURN && !stack->frames.count)
        call_stack_forget(stack, CAUSE_BEFORE_TRACE);
    else if (stack->transfer == TRANSFER_RETURN)
        resume_frame(stack, stack->frames.count - 1);
    else if (stack->transfer == TRANSFER_JUMP)
        stack->from.return_addr = 0;
    if (stack->transfer != TRANSFER_UNKNOWN)
        stack->transfer = TRANSFER_UNTRACED;
}

bool call_stack_can_reach(const struct call_stack *stack, u64 runtime_addr)
{
    const struct pt_block *from = stack->from.block;
    if (stack->from.position != AT_BLOCK_END || !from || stack->transfer == TRANSFER_UNKNOWN ||
        stack->transfer == TRANSFER_UNTRACED || from->ending == ENDS_IN_RETURN ||
        from->ending == ENDS_IN_INDIRECT)
        return true;
    i64 displacement =
        stack->transfer == TRANSFER_NONE ? 0 : from->distance[1] - (i64)from->distance[0];
    return (u32)runtime_addr == (u32)(stack->from.return_addr + displacement);
}

void call_stack_forget(struct call_stack *stack, enum cause why)
{
    stack->transfer = TRANSFER_UNKNOWN;
    stack->is_new_thread = !why;
    stack->next_truncation = why;
}

void call_stack_inherit(struct call_stack *child, const struct call_stack *parent)
{
    /* If the kernel is traced too, the child does not inherit the parent's kernel frames. */
    size_t kept = 0;
    while (kept < parent->frames.count && parent->frames.items[kept].kind != FRAME_TRAP)
        kept++;
    bool in_kernel = kept < parent->frames.count;
    if (parent->transfer == TRANSFER_UNKNOWN ||
        (!in_kernel && parent->transfer != TRANSFER_UNTRACED)) {
        call_stack_forget(child, CAUSE_BEFORE_TRACE);
        return;
    }
    COPY_FRAMES(&child->frames, &parent->frames);
    child->unchanged_count = 0;
    child->truncation = parent->truncation;
    child->from = in_kernel ? (struct stack_frame){.position = AT_BLOCK_START} : parent->from;
    child->transfer = in_kernel ? TRANSFER_NONE : TRANSFER_UNTRACED;
    if (in_kernel) {
        pop_down_to(child, kept + 1);
        vec_push(&child->frames, {.kind = FRAME_UNTRACED});
    }
}
