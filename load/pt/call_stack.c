#include "load/pt/call_stack.h"

#define NOT_FOUND SIZE_MAX

void call_stack_deinit(struct call_stack *stack)
{
    vec_deinit(&stack->frames);
    vec_deinit(&stack->before_transaction);
}

static const struct pt_role *role_of(const struct pt_block *block)
{
    static const struct pt_role unknown;
    return block ? &block->role : &unknown;
}

static bool are_one_function(const struct pt_block *a, const struct pt_block *b)
{
    return role_of(a)->function && role_of(a)->function == role_of(b)->function;
}

/* In code of which nothing is known, any place could be. */
static bool may_start_function(const struct pt_block *block)
{
    return role_of(block)->starts_function || !role_of(block)->function;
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

static void keep_only(struct call_stack *stack, size_t count)
{
    stack->frames.count = count;
    stack->settled = MIN(stack->settled, count);
}

/* The frame becomes what is being left. */
static void pop_to(struct call_stack *stack, size_t frame)
{
    stack->from = stack->frames.items[frame];
    keep_only(stack, frame);
}

static unsigned restart(struct call_stack *stack, enum cause cut)
{
    keep_only(stack, 0);
    stack->cut = cut;
    stack->in_transaction = stack->began_in_trampoline = false;
    return ARRIVAL_RESTARTS;
}

static unsigned reveal(struct call_stack *stack, struct pt_block *caller, enum spot spot)
{
    if (stack->frames.count || !stack->cut)
        return restart(stack, CAUSE_OTHER_STACK);
    stack->from = (struct stack_frame){.block = caller, .spot = spot};
    stack->in_transaction = stack->began_in_trampoline = false;
    return ARRIVAL_REVEALS;
}

/* The innermost frame below `end` that would return to the address; or with 0, to the function. */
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
    keep_only(stack, frame);
    return true;
}

/* Code may call over some data just to learn its address, and never return. */
static void drop_earlier_local_call(struct call_stack *stack)
{
    for (size_t frame = stack->frames.count;
         frame-- && stack->frames.items[frame].kind == FRAME_LOCAL_CALL;) {
        if (stack->frames.items[frame].return_addr == stack->from.return_addr)
            keep_only(stack, frame);
    }
}

static unsigned after_call(struct call_stack *stack, const struct pt_block *to)
{
    bool is_local = !role_of(to)->starts_symbol && are_one_function(stack->from.block, to);
    if (is_local)
        drop_earlier_local_call(stack);
    push(stack, is_local ? FRAME_LOCAL_CALL : FRAME_CALL);
    return is_local ? 0 : ARRIVAL_ENTERS;
}

/* Functions are known by name, and two static ones can have the same. */
static bool enters_namesake(const struct pt_block *from, const struct pt_block *to)
{
    return to->role.starts_function && !from->role.is_offshoot &&
           from->code->symbol_offset != to->code->symbol_offset;
}

static unsigned after_jump(struct call_stack *stack, const struct pt_block *to)
{
    const struct pt_block *from = stack->from.block;
    unsigned arrival = 0;
    if (are_one_function(from, to))
        return enters_namesake(from, to) ? ARRIVAL_ENTERS : 0;
    if (role_of(to)->starts_function)
        return ARRIVAL_ENTERS;
    if (from->kind == KIND_JUMP || from->kind == KIND_CONDITIONAL || unwind(stack, to, 0, &arrival))
        return arrival;
    if (from->code->loads_stack_pointer)
        return restart(stack, CAUSE_OTHER_STACK);
    /* An interrupt can come between that load and the jump, which may be to an unseen frame. */
    return stack->cut && role_of(from)->function && role_of(to)->function
               ? restart(stack, stack->cut)
               : 0;
}

/* For a return that is not to the innermost frame's address. */
static unsigned after_return(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    size_t count = stack->frames.count;
    unsigned arrival = 0;
    if (top_is(stack, FRAME_LOCAL_CALL)) { /* the return address was replaced, or dropped */
        keep_only(stack, count - 1);
        if (count == 1 || vec_last(&stack->frames)->return_addr != runtime_addr)
            return after_jump(stack, to);
    } else if (top_is(stack, FRAME_SIGNAL)) {
        vec_last(&stack->frames)->kind = FRAME_SIGNAL_DONE;
        return 0;
    } else if (top_is(stack, FRAME_UNSEEN)) {
        if (count > 1 && are_one_function(stack->frames.items[count - 2].block, to) &&
            stack->frames.items[count - 2].kind == FRAME_CALL)
            keep_only(stack, count - 2);
        return 0;
    }
    if (stack->frames.count && vec_last(&stack->frames)->return_addr == runtime_addr) {
        keep_only(stack, stack->frames.count - 1);
        return 0;
    }
    if (unwind(stack, to, runtime_addr, &arrival) ||
        (!role_of(to)->starts_function && unwind(stack, to, 0, &arrival)))
        return arrival;
    if (stack->frames.count && are_one_function(stack->from.block, to)) /* it pushed the address */
        return 0;
    /* No call leads to a function's start: it is a trampoline, such as a signal handler has. */
    if (role_of(to)->starts_function && !stack->frames.count && stack->cut) {
        arrival = restart(stack, stack->cut);
        stack->began_in_trampoline = true;
        return arrival;
    }
    return reveal(stack, to, SPOT_BEFORE_START);
}

/* Where it was, or for a system call that is to be made again, just before that. */
static bool is_resumed(const struct stack_frame *from, u64 runtime_addr)
{
    const struct pt_block *block = from->block;
    bool is_system_call = from->spot == SPOT_END && block &&
                          (block->kind == KIND_SYSTEM_CALL || block->kind == KIND_INTERRUPT);
    return runtime_addr == from->return_addr ||
           (is_system_call &&
            runtime_addr == from->return_addr - block->code->lengths[block->count - 1]);
}

/*
 * The kernel turns tracing off deep within the scheduler or an interrupt, and turns it on again by
 * way of other functions. Only what lies beyond that frame stays true.
 */
static bool skip_untraced_frames(struct call_stack *stack)
{
    size_t kept = stack->frames.count;
    while (kept && stack->frames.items[kept - 1].kind != FRAME_TRAP &&
           !role_of(stack->frames.items[kept - 1].block)->is_scheduler)
        kept--;
    if (kept) {
        keep_only(stack, kept);
        vec_push(&stack->frames, {.kind = FRAME_UNSEEN});
    }
    return kept;
}

/* The thread has been in the kernel, or outside the filter, and `from` is where it left off. */
static unsigned after_absence(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    if (is_resumed(&stack->from, runtime_addr))
        return 0;
    if (role_of(to)->starts_program)
        return restart(stack, CAUSE_NONE);
    if (stack->began_in_trampoline && !stack->frames.count) /* it resumes what was never seen */
        return restart(stack, stack->cut);
    if (top_is(stack, FRAME_SIGNAL_DONE)) {
        pop_to(stack, stack->frames.count - 1);
        if (is_resumed(&stack->from, runtime_addr))
            return 0;
    }

    unsigned arrival = 0;
    if (stack->frames.count && vec_last(&stack->frames)->return_addr == runtime_addr) {
        keep_only(stack, stack->frames.count - 1);
    } else if (may_start_function(to)) {
        push(stack, FRAME_SIGNAL);
        arrival = ARRIVAL_ENTERS;
    } else if (!are_one_function(stack->from.block, to) && !unwind(stack, to, 0, &arrival)) {
        arrival = restart(stack, stack->cut ? stack->cut : CAUSE_OTHER_STACK);
    }
    return arrival;
}

static unsigned after_trap_return(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    if (runtime_addr == stack->from.return_addr) /* an IRET that only drains the pipeline */
        return 0;
    size_t frame = stack->frames.count;
    while (frame && stack->frames.items[frame - 1].kind != FRAME_TRAP)
        frame--;
    if (frame) {
        pop_to(stack, frame - 1);
        return after_absence(stack, to, runtime_addr);
    }
    if (role_of(to)->starts_program)
        return restart(stack, CAUSE_NONE);
    keep_only(stack, 0);
    return reveal(stack, to, SPOT_START);
}

static unsigned begin(struct call_stack *stack, const struct pt_block *to)
{
    const struct pt_role *role = role_of(to);
    enum cause cut = stack->next_cut ? stack->next_cut : CAUSE_BEFORE_TRACE;
    bool is_called = role->starts_function && !role->starts_program && cut == CAUSE_BEFORE_TRACE;
    return restart(stack, stack->is_born || role->starts_program ? CAUSE_NONE : cut) |
           (is_called ? ARRIVAL_ENTERS : 0);
}

unsigned call_stack_arrive_slowly(struct call_stack *stack, struct pt_block *to, u64 runtime_addr)
{
    switch (stack->way) {
    case WAY_ONWARD:
        return 0;
    case WAY_CALL:
        return after_call(stack, to);
    case WAY_JUMP:
        return after_jump(stack, to);
    case WAY_RETURN:
        return after_return(stack, to, runtime_addr);
    case WAY_TRAP:
        push(stack, FRAME_TRAP);
        return ARRIVAL_ENTERS;
    case WAY_TRAP_RETURN:
        return after_trap_return(stack, to, runtime_addr);
    case WAY_UNTRACED:
        if (role_of(to)->in_kernel && role_of(stack->from.block)->in_kernel &&
            stack->from.spot == SPOT_START && skip_untraced_frames(stack))
            return 0;
        return after_absence(stack, to, runtime_addr);
    default:
        return begin(stack, to);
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
    stack->from = (struct stack_frame){mark->runtime_addr, mark->first, .spot = SPOT_START};
    stack->way = mark->kind == STEP_INTERRUPT ? WAY_TRAP : WAY_ONWARD;
    if (mark->kind == STEP_TRANSACTION) {
        COPY_FRAMES(&stack->before_transaction, &stack->frames);
        stack->transaction_start = stack->from;
        stack->in_transaction = true;
    } else if (mark->kind == STEP_ABORT && stack->in_transaction) {
        COPY_FRAMES(&stack->frames, &stack->before_transaction);
        stack->from = stack->transaction_start;
        stack->settled = 0;
        stack->in_transaction = false;
    } else if (mark->kind == STEP_ABORT) {
        call_stack_forget(stack, CAUSE_OTHER_STACK);
    }
}

void call_stack_pause(struct call_stack *stack)
{
    if (stack->way == WAY_TRAP_RETURN) /* only the kernel is traced, and it has been left */
        call_stack_forget(stack, CAUSE_NONE);
    else if (stack->way == WAY_RETURN && !stack->frames.count)
        call_stack_forget(stack, CAUSE_BEFORE_TRACE);
    else if (stack->way == WAY_RETURN)
        pop_to(stack, stack->frames.count - 1);
    else if (stack->way == WAY_JUMP)
        stack->from.return_addr = 0;
    if (stack->way != WAY_UNKNOWN)
        stack->way = WAY_UNTRACED;
}

bool call_stack_can_reach(const struct call_stack *stack, u64 runtime_addr)
{
    const struct pt_block *from = stack->from.block;
    if (stack->from.spot != SPOT_END || !from || stack->way == WAY_UNKNOWN ||
        stack->way == WAY_UNTRACED || from->ending == ENDS_IN_RETURN ||
        from->ending == ENDS_INDIRECTLY)
        return true;
    i64 displacement = stack->way == WAY_ONWARD ? 0 : from->distance[1] - (i64)from->distance[0];
    return (u32)runtime_addr == (u32)(stack->from.return_addr + displacement);
}

void call_stack_forget(struct call_stack *stack, enum cause why)
{
    stack->way = WAY_UNKNOWN;
    stack->is_born = !why;
    stack->next_cut = why;
}

void call_stack_inherit(struct call_stack *child, const struct call_stack *parent)
{
    size_t kept = 0; /* where the kernel is traced too, the child starts afresh in it */
    while (kept < parent->frames.count && parent->frames.items[kept].kind != FRAME_TRAP)
        kept++;
    bool in_kernel = kept < parent->frames.count;
    if (parent->way == WAY_UNKNOWN || (!in_kernel && parent->way != WAY_UNTRACED)) {
        call_stack_forget(child, CAUSE_BEFORE_TRACE);
        return;
    }
    COPY_FRAMES(&child->frames, &parent->frames);
    child->settled = 0;
    child->cut = parent->cut;
    child->from = in_kernel ? (struct stack_frame){.spot = SPOT_START} : parent->from;
    child->way = in_kernel ? WAY_ONWARD : WAY_UNTRACED;
    if (in_kernel) {
        keep_only(child, kept + 1);
        vec_push(&child->frames, {.kind = FRAME_UNSEEN});
    }
}
