#include "load/pt/threads.h"

struct thread_entry {
    struct thread_key {
        i32 tid;
        i32 cpu; /* only for idle threads, which all have tid 0 */
    } key;
    struct traced_thread *thread;
};

struct buffer_state {
    struct traced_thread *thread; /* the thread whose steps came last, or NULL */
    u64 until;                    /* when that thread's timeslice in this buffer ends */
    bool is_running;              /* no pause or gap has followed those steps */
    bool is_new_context;          /* no step with an address has come since the context changed */
    struct gap_key last_gap;      /* zeroed when code runs after the gap */
};

void traced_threads_init(struct traced_threads *self, struct perf_trace *trace,
                         struct timeslices *timeslices, const struct step_consumer *consumer)
{
    *self = (struct traced_threads){
        .trace = trace,
        .timeslices = timeslices,
        .consumer = consumer,
        .buffers = NEW_ARRAY(struct buffer_state, trace->buffers.count),
    };
    vec_sort(&trace->forks, compare_leading_u64, NULL);
}

void traced_threads_finish(struct traced_threads *self)
{
    vec_foreach (entry, &self->by_id)
        self->consumer->end_thread(self->consumer->context, entry->thread);
}

void traced_threads_deinit(struct traced_threads *self)
{
    vec_foreach (entry, &self->by_id) {
        call_stack_deinit(&entry->thread->stack);
        free(entry->thread);
    }
    table_deinit(&self->by_id);
    table_deinit(&self->gaps);
    free(self->buffers);
}

static struct traced_thread *thread_of(struct traced_threads *self, i32 tid, i32 cpu)
{
    struct thread_entry *entry =
        table_entry(&self->by_id, &(struct thread_key){tid, tid ? 0 : cpu});
    if (!entry->thread) {
        entry->thread = NEW(struct traced_thread);
        entry->thread->exec_context.timeslice = NO_ID;
    }
    return entry->thread;
}

/* A new thread starts with no callers, and a new process with those of its parent. */
static void apply_forks(struct traced_threads *self, u64 time)
{
    const struct perf_trace *trace = self->trace;
    for (; self->next_fork < trace->forks.count; self->next_fork++) {
        const struct trace_fork *fork = &trace->forks.items[self->next_fork];
        if (fork->time > time)
            break;
        struct traced_thread *child = thread_of(self, fork->tid, 0);
        if (child->exec_context.timeslice != NO_ID && child->exec_context.until > fork->time)
            continue; /* it has already run, since the trace's clock lags */
        self->consumer->end_thread(self->consumer->context, child);
        child->exec_context.timeslice = NO_ID;
        if (fork->is_process && fork->tid != fork->parent_tid)
            call_stack_inherit(&child->stack, &thread_of(self, fork->parent_tid, 0)->stack);
        else
            call_stack_forget(&child->stack, CAUSE_NONE);
    }
}

static void change_context(struct traced_threads *self, struct buffer_state *buffer,
                           const struct pt_context_change *change)
{
    apply_forks(self, change->time);
    struct traced_thread *thread =
        thread_of(self, change->exec_context.tid, change->exec_context.cpu);
    /*
     * If only the clock shows that the thread has changed, the switch happened at some unknown
     * earlier step, and neither stack can be trusted.
     */
    bool is_abrupt = buffer->is_running && buffer->thread != thread && !change->is_switch;
    self->abrupt_switches += is_abrupt;
    if (is_abrupt)
        call_stack_forget(&buffer->thread->stack, CAUSE_AFTER_TRACE_GAP);
    if (is_abrupt || timeslices_have_gap_between(self->timeslices, thread->exec_context.timeslice,
                                                 change->exec_context.timeslice))
        call_stack_forget(&thread->stack,
                          thread->exec_context.timeslice == NO_ID && self->trace->is_snapshot
                              ? CAUSE_BEFORE_TRACE
                              : CAUSE_AFTER_TRACE_GAP);
    thread->exec_context = change->exec_context;
    thread->time = change->time;
    buffer->thread = thread;
    buffer->until = change->exec_context.until;
    buffer->is_new_context = true;
    self->consumer->enter_context(self->consumer->context, thread);
}

/* Gaps with the same cause and no code between them count as one. */
static void record_gap(struct traced_threads *self, u32 index, const struct pt_gap *gap)
{
    struct buffer_state *buffer = &self->buffers[index];
    /* A thread that had left this CPU before the gap began has lost nothing. */
    if (buffer->thread && (buffer->is_running || gap->since <= buffer->until))
        call_stack_forget(&buffer->thread->stack, CAUSE_AFTER_TRACE_GAP);
    buffer->is_running = false;
    timeslices_mark_gap(self->timeslices, index, gap->since, gap->until);

    struct gap_key key = {gap->object, gap->cause};
    struct gap_total *total = table_entry(&self->gaps, &key);
    if (!total->count) {
        total->first_buffer = index;
        total->first_offset = gap->offset;
    }
    total->count += key.object != buffer->last_gap.object || key.cause != buffer->last_gap.cause;
    total->bytes += gap->size;
    buffer->last_gap = key;
    self->broken_segments += gap->is_first && gap->cause != CAUSE_BETWEEN_SNAPSHOTS;
}

static bool consume_steps(struct traced_threads *self, struct buffer_state *buffer,
                          const struct summaries *summaries, const struct pt_step *first,
                          const struct pt_step *end)
{
    struct traced_thread *thread = buffer->thread;
    if (buffer->is_new_context && !call_stack_can_reach(&thread->stack, first->runtime_addr))
        call_stack_forget(&thread->stack, CAUSE_AFTER_TRACE_GAP);
    buffer->is_new_context = false;
    buffer->is_running = true;

    const struct step_consumer *consumer = self->consumer;
    u32 ambiguous =
        summaries && first->kind == STEP_CODE
            ? consumer->consume_summaries(consumer->context, thread, summaries, first, end)
            : consumer->consume_steps(consumer->context, thread, first, end);
    if (first->kind == STEP_CODE)
        buffer->last_gap = (struct gap_key){0};
    else
        call_stack_pass_mark(&thread->stack, first);
    self->ambiguous += ambiguous == NO_ID ? 0 : ambiguous;
    return ambiguous != NO_ID;
}

bool traced_threads_deliver(void *context, u32 index, const struct pt_steps *steps,
                            const struct summaries *summaries, size_t first, size_t end)
{
    struct traced_threads *self = context;
    struct buffer_state *buffer = &self->buffers[index];
    const struct pt_step *stop = steps->list.items + end;
    for (const struct pt_step *step = steps->list.items + first, *next; step < stop; step = next) {
        next = step->kind == STEP_CODE
                   ? steps->list.items + pt_steps_end_of_code(steps, step - steps->list.items)
                   : step + 1;
        buffer->is_running &= step->kind != STEP_PAUSE;
        if (step->kind == STEP_CONTEXT)
            change_context(self, buffer, &steps->context_changes.items[step->index]);
        else if (step->kind == STEP_GAP)
            record_gap(self, index, &steps->gaps.items[step->index]);
        else if (step->kind == STEP_PAUSE)
            call_stack_pause(&buffer->thread->stack);
        else if (!consume_steps(self, buffer, summaries, step, next))
            return false;
    }
    return true;
}
