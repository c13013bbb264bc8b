#include "load/pt/threads.h"

struct thread_entry {
    struct thread_key {
        i32 tid;
        i32 cpu; /* of an idle thread, since those have one id */
    } key;
    struct traced_thread *thread;
};

struct buffer_state {
    struct traced_thread *thread;    /* whose steps came last, or NULL */
    bool is_running;                 /* and no pause or gap has come after them */
    bool is_new_scene;               /* no step since its mark has had an address */
    struct cause_total_key last_gap; /* zero once code has run after it */
};

void traced_threads_init(struct traced_threads *self)
{
    self->buffers = NEW_ARRAY(struct buffer_state, self->trace->buffers.count);
    vec_sort(&self->trace->forks, compare_leading_u64, NULL);
}

void traced_threads_finish(struct traced_threads *self)
{
    vec_foreach (entry, &self->by_id)
        self->sink_set->part(self->sink_set->context, entry->thread);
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
        entry->thread->scene.stay = NO_ID;
    }
    return entry->thread;
}

/* A new thread starts with no callers, and a new process with those of its parent. */
static void pass_forks(struct traced_threads *self, u64 time)
{
    const struct perf_trace *trace = self->trace;
    for (; self->next_fork < trace->forks.count; self->next_fork++) {
        const struct trace_fork *fork = &trace->forks.items[self->next_fork];
        if (fork->time > time)
            break;
        struct traced_thread *child = thread_of(self, fork->tid, 0);
        if (child->scene.stay != NO_ID && child->scene.until > fork->time)
            continue; /* it has already run, by a clock that lags */
        self->sink_set->part(self->sink_set->context, child);
        child->scene.stay = NO_ID;
        if (fork->is_process && fork->tid != fork->parent_tid)
            call_stack_inherit(&child->stack, &thread_of(self, fork->parent_tid, 0)->stack);
        else
            call_stack_forget(&child->stack, CAUSE_NONE);
    }
}

static void enter_scene(struct traced_threads *self, struct buffer_state *buffer,
                        const struct pt_scene_note *note)
{
    pass_forks(self, note->time);
    struct traced_thread *thread = thread_of(self, note->scene.tid, note->scene.cpu);
    /* If only the time says that the thread has changed, it did so at some earlier point. */
    bool is_abrupt = buffer->is_running && buffer->thread != thread && !note->is_switch;
    self->abrupt_switches += is_abrupt;
    if (is_abrupt)
        call_stack_forget(&buffer->thread->stack, CAUSE_AFTER_TRACE_GAP);
    if (is_abrupt || stays_have_gap_between(self->stays, thread->scene.stay, note->scene.stay))
        call_stack_forget(&thread->stack, thread->scene.stay == NO_ID && self->trace->is_snapshot
                                              ? CAUSE_BEFORE_TRACE
                                              : CAUSE_AFTER_TRACE_GAP);
    thread->scene = note->scene;
    thread->time = note->time;
    buffer->thread = thread;
    buffer->is_new_scene = true;
    self->sink_set->enter(self->sink_set->context, thread);
}

/* Gaps of one cause with no code between them are one. */
static void pass_gap(struct traced_threads *self, u32 index, const struct pt_gap *gap)
{
    struct buffer_state *buffer = &self->buffers[index];
    if (buffer->thread)
        call_stack_forget(&buffer->thread->stack, CAUSE_AFTER_TRACE_GAP);
    stays_mark_gap(self->stays, index, gap->since, gap->until);

    struct cause_total_key key = {gap->owner, gap->cause};
    struct cause_total *aggregator = table_entry(&self->gaps, &key);
    if (!aggregator->count) {
        aggregator->first_buffer = index;
        aggregator->first_offset = gap->offset;
    }
    aggregator->count += key.owner != buffer->last_gap.owner || key.cause != buffer->last_gap.cause;
    aggregator->bytes += gap->size;
    buffer->last_gap = key;
    self->broken_segments += gap->is_first && gap->cause != CAUSE_BETWEEN_SNAPSHOTS;
}

static bool follow(struct traced_threads *self, struct buffer_state *buffer,
                   const struct pt_step *first, const struct pt_step *end)
{
    struct traced_thread *thread = buffer->thread;
    if (buffer->is_new_scene && !call_stack_can_reach(&thread->stack, first->runtime_addr))
        call_stack_forget(&thread->stack, CAUSE_AFTER_TRACE_GAP);
    buffer->is_new_scene = false;
    buffer->is_running = true;

    u32 ambiguous = self->sink_set->follow(self->sink_set->context, thread, first, end);
    if (first->kind == STEP_CODE)
        buffer->last_gap = (struct cause_total_key){0};
    else
        call_stack_pass_mark(&thread->stack, first);
    self->ambiguous += ambiguous == NO_ID ? 0 : ambiguous;
    return ambiguous != NO_ID;
}

bool traced_threads_take(void *context, u32 index, const struct pt_steps *steps, size_t first,
                         size_t end)
{
    struct traced_threads *self = context;
    struct buffer_state *buffer = &self->buffers[index];
    const struct pt_step *stop = steps->list.items + end;
    for (const struct pt_step *step = steps->list.items + first, *next; step < stop; step = next) {
        next = step->kind == STEP_CODE
                   ? steps->list.items + pt_steps_end_of_code(steps, step - steps->list.items)
                   : step + 1;
        buffer->is_running &= step->kind != STEP_GAP && step->kind != STEP_PAUSE;
        if (step->kind == STEP_SCENE)
            enter_scene(self, buffer, &steps->scenes.items[step->note]);
        else if (step->kind == STEP_GAP)
            pass_gap(self, index, &steps->gaps.items[step->note]);
        else if (step->kind == STEP_PAUSE)
            call_stack_pause(&buffer->thread->stack);
        else if (!follow(self, buffer, step, next))
            return false;
    }
    return true;
}
