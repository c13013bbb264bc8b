#include "load/pt/count/calls.h"

#include "base/containers/radix_sort.h"

/*
 * Positions put a caller before its callees, even if they begin in the same nanosecond. They are
 * this far apart, which leaves room before each call for the callers that may be revealed later.
 */
#define POSITION_STEP BIT(24)

struct open_traced_call {
    u64 start, position;
    u64 function;
    struct trace_stack stack;
    bool is_local; /* within one function, such as a retpoline makes */
};

void call_log_init(struct call_log *log, size_t limit)
{
    *log = (struct call_log){.limit = limit};
}

void call_log_deinit(struct call_log *log)
{
    vec_deinit(&log->lengths);
}

void open_traced_calls_deinit(struct open_traced_calls *calls)
{
    vec_deinit(&calls->stack);
}

/* Calls of equal length stay or go together, since one may be the caller of another. */
static void raise_shortest(struct call_log *log)
{
    if (log->lengths.count <= log->limit)
        return;
    vec_sort_by_leading_u64(&log->lengths);
    u64 longest_dropped = log->lengths.items[log->lengths.count - log->limit - 1];
    size_t dropped = vec_count_up_to(&log->lengths, longest_dropped);
    log->shortest = add_saturating(longest_dropped, 1);
    log->lengths.count -= dropped;
    memmove(log->lengths.items, log->lengths.items + dropped, log->lengths.count * sizeof(u64));
}

static void drop_short_calls(const struct call_log *log, struct trace_tree *tree)
{
    size_t kept = 0;
    vec_foreach (call, &tree->timed_samples) {
        if (call->counts.of[TRACE_TIME] >= log->shortest)
            tree->timed_samples.items[kept++] = *call;
    }
    tree->timed_samples.count = kept;
}

static void keep_call(struct call_log *log, struct trace_tree *tree,
                      const struct open_traced_call *call, u64 length)
{
    /* Leaving room for half as many again keeps the cost of these passes linear. */
    if (log->shortest && tree->timed_samples.count == tree->timed_samples.capacity) {
        drop_short_calls(log, tree);
        vec_reserve(&tree->timed_samples, tree->timed_samples.count / 2);
    }
    vec_push(&tree->timed_samples, {.time = call->start,
                                    .position = call->position,
                                    .stack = call->stack,
                                    .counts.of[TRACE_TIME] = length});
    vec_push(&log->lengths, length);
    if (log->lengths.count > log->limit + log->limit / 2)
        raise_shortest(log);
}

static void end_calls_from(struct call_log *log, struct open_traced_calls *calls,
                           struct trace_tree *tree, size_t depth)
{
    for (; calls->stack.count > depth; calls->stack.count--) {
        const struct open_traced_call *call = vec_last(&calls->stack);
        log->ended += !call->is_local;
        if (!call->is_local && calls->now - call->start >= log->shortest)
            keep_call(log, tree, call, calls->now - call->start);
    }
}

void call_log_end_all(struct call_log *log, struct open_traced_calls *calls,
                      struct trace_tree *tree)
{
    end_calls_from(log, calls, tree, 0);
    calls->caller_is_revealed = false;
}

void call_log_reveal_caller(struct call_log *log, struct open_traced_calls *calls,
                            struct trace_tree *tree)
{
    calls->caller_is_revealed |= calls->stack.count > 0;
    end_calls_from(log, calls, tree, 0);
}

static u64 function_at(const struct counted_step *counted, size_t depth)
{
    const struct call_stack *stack = &counted->thread->stack;
    const struct pt_block *block =
        depth < stack->frames.count ? stack->frames.items[depth].block : counted->step->first;
    return block ? block->info.function : 0;
}

static void begin_call(struct call_log *log, struct open_traced_calls *calls,
                       const struct trace_tree *tree, const struct counted_step *counted)
{
    const struct stack_frame *frames = counted->thread->stack.frames.items;
    size_t depth = calls->stack.count;
    struct open_traced_call call = {
        .start = calls->now,
        .position = ++log->begun * POSITION_STEP,
        .function = function_at(counted, depth),
        .stack = depth < counted->thread->stack.frames.count
                     ? tree->nodes.items[frames[depth].node].stack
                     : counted->leaf,
    };
    call.is_local = depth && frames[depth - 1].kind == FRAME_LOCAL_CALL &&
                    call.function == vec_last(&calls->stack)->function;
    if (calls->caller_is_revealed) {
        call.start = calls->first_start;
        call.position = --calls->first_position;
        calls->caller_is_revealed = false;
    }
    vec_push(&calls->stack, call);
}

void call_log_follow(struct call_log *log, struct open_traced_calls *calls, struct trace_tree *tree,
                     const struct counted_step *counted)
{
    bool is_first = !calls->stack.count && !calls->caller_is_revealed;
    size_t depth = counted->thread->stack.frames.count + 1;
    size_t unchanged = MIN(calls->stack.count, depth - counted->enters);
    while (unchanged &&
           calls->stack.items[unchanged - 1].function != function_at(counted, unchanged - 1))
        unchanged--;
    end_calls_from(log, calls, tree, unchanged);

    /* The clocks of two CPUs can disagree a little, and a thread's time must not go back. */
    u64 time = counted->thread->time;
    calls->now = MAX(calls->now, time);
    if (is_first) {
        calls->first_start = calls->now;
        calls->first_position = (log->begun + 1) * POSITION_STEP;
    }
    while (calls->stack.count < depth)
        begin_call(log, calls, tree, counted);
    calls->now = MAX(calls->now, add_saturating(time, counted->step->nanoseconds));
}

void call_log_finish(struct call_log *log, struct trace_tree *tree)
{
    raise_shortest(log);
    drop_short_calls(log, tree);
}
