#include "load/perf/aggregator.h"

#include "symbolize/unwind/unwind.h"

struct pending {
    struct stack_job job;
    struct aggregator_key key; /* its sample key is NO_ID if the sample is not counted as it is */
    u32 label_set;
};

/*
 * The lookup of the previous sample's thread. The next sample of that thread can reuse it, if no
 * sideband record that matters lies between the two.
 */
struct last_thread {
    struct last_thread_key {
        u32 event;
        i32 pid, tid, cpu;
    } key;
    struct record_time valid_from;
    u64 valid_before;
    bool may_be_in_exec_or_exit; /* it is in execve, or has exited */
    struct task_view view;
    u32 sample_key, label_set;
};

struct aggregator *aggregator_create(const struct load_options *options,
                                     struct label_sources sources, struct symbolizer *symbolizer,
                                     struct derivation *derivation, u32 number)
{
    struct aggregator *aggregator = NEW(struct aggregator);
    aggregator->options = options;
    aggregator->derivation = derivation;
    aggregator->number = number;
    stack_builder_init(&aggregator->builder, sources.header, symbolizer, &options->plan);
    sample_keys_init(&aggregator->sample_keys, options, sources);
    return aggregator;
}

void aggregator_destroy(struct aggregator *aggregator)
{
    stack_builder_deinit(&aggregator->builder);
    sample_keys_deinit(&aggregator->sample_keys);
    table_deinit(&aggregator->rows);
    vec_deinit(&aggregator->timeline);
    sample_batch_reader_deinit(&aggregator->reader);
    branch_aggregator_deinit(&aggregator->branches);
    table_deinit(&aggregator->referenced);
    vec_deinit(&aggregator->records);
    free(aggregator);
}

void aggregator_end_counting(struct aggregator *aggregator)
{
    stack_builder_free_caches(&aggregator->builder);
    free(aggregator->rows.index.slots);
    aggregator->rows.index = (struct hash_index){0};
}

static void look_up_thread(struct aggregator *aggregator, const struct perf_sample *sample,
                           struct last_thread *last, const struct suspect_maps *suspects)
{
    const struct tasks *tasks = &aggregator->builder.raw_frames.symbolizer->tasks;
    struct record_time when = {sample->stamp.time, sample->stamp.position};
    struct last_thread_key key = {sample->event, sample->pid, sample->tid, sample->cpu};
    bool is_same_thread = !record_time_before(when, last->valid_from) &&
                          when.time < last->valid_before && !sample_is_of_guest(sample) &&
                          key.event == last->key.event && key.pid == last->key.pid &&
                          key.tid == last->key.tid && key.cpu == last->key.cpu;
    if (!is_same_thread) {
        *last = (struct last_thread){.key = key,
                                     .view = tasks_view(tasks, sample->pid, sample->tid, when)};
        /* Some labels depend on the main thread too, whose changes are not in another's view. */
        bool is_after_sideband = record_time_before(tasks->latest, when);
        if ((is_after_sideband || key.pid == key.tid) && !sample_is_of_guest(sample) &&
            !suspects->has_corruption) {
            last->valid_from = when;
            last->valid_before = last->view.valid_before;
        }
        last->may_be_in_exec_or_exit = last->view.exec_stage != EXEC_OVER || sample->pid < 0;
        if (suspects->has_corruption)
            suspect_maps_apply(suspects, when, &last->view);
    }
    if (!is_same_thread || (aggregator->builder.header->events.sample_types &
                            aggregator->sample_keys.varying_fields)) {
        last->sample_key = sample_keys_find(&aggregator->sample_keys, sample, last->view.comm);
        last->label_set = aggregator->sample_keys.last_set;
    }
}

/* The user address from which a kernel sample's thread entered the kernel, or 0. */
static u64 user_entry_address(const struct aggregator *aggregator, const struct perf_sample *sample)
{
    for (size_t i = 0; i + 1 < sample->chain.count; i++) {
        if (sample->chain.items[i] == CONTEXT_USER)
            return sample->chain.items[i + 1];
    }
    const struct perf_header *header = aggregator->builder.header;
    u64 mask = header->events.list.items[sample->event].user_regs_mask;
    const struct arch *arch =
        sample->user_regs.count ? arch_of_task(header->arch, mask, sample->user_is_32_bit) : NULL;
    struct unwinder unwinder;
    bool has_pc = arch && unwinder_init(&unwinder, arch, mask, (const u64 *)sample->user_regs.items,
                                        (struct stack_copy){sample->user_stack, false});
    return has_pc ? unwinder.pc : 0;
}

/* Returns false if the filter drops the sample, and no wait or duration needs it either. */
static bool start_sample(struct aggregator *aggregator, struct pending *pending,
                         struct last_thread *thread, struct time_window window,
                         const struct suspect_maps *suspects)
{
    struct perf_sample *sample = &pending->job.sample;
    const struct perf_event *event = &aggregator->builder.header->events.list.items[sample->event];
    if (sample->branches.count && !plan_uses_branches(&aggregator->options->plan, event))
        sample->branches.count = 0;
    const struct event_role *role = derivation_role(aggregator->derivation, sample->event);
    bool is_counted =
        time_window_has(window, sample->stamp.time) && !(role && role->kind == THREAD_ENTRY);
    if (!is_counted && !role)
        return false;
    look_up_thread(aggregator, sample, thread, suspects);
    if (thread->sample_key == NO_ID && !role)
        return false;
    pending->key.sample_key = is_counted ? thread->sample_key : NO_ID;
    pending->label_set = thread->label_set;
    pending->job.exec_context = (struct exec_context){.user_space = thread->view.user_space_id,
                                                      .kernel_space = thread->view.kernel_space_id,
                                                      .time = sample->stamp.time};
    if (unlikely(thread->may_be_in_exec_or_exit) && sample->mode == MODE_KERNEL) {
        u64 addr = user_entry_address(aggregator, sample);
        if (addr)
            pending->job.exec_context.user_space =
                tasks_user_space_id_at_entry(suspects->tasks, &thread->view, sample->pid, addr);
    }
    stack_builder_start(&aggregator->builder, &pending->job);
    return true;
}

static sample_ref reference(struct aggregator *aggregator, struct raw_stack stack, u32 label_set)
{
    return sample_ref_of(
        aggregator->number,
        table_intern(&aggregator->referenced, &(struct aggregator_key){stack, label_set}));
}

static ALWAYS_INLINE void prefetch_reference(const struct aggregator *aggregator,
                                             const struct pending *pending, int step)
{
    struct aggregator_key key = {pending->key.stack, pending->label_set};
    table_prefetch(&aggregator->referenced, &key, step);
}

static void add_thread_record(struct aggregator *aggregator, const struct pending *pending)
{
    const struct perf_sample *sample = &pending->job.sample;
    const struct event_role *role = derivation_role(aggregator->derivation, sample->event);
    if (!role || sample_is_of_guest(sample))
        return;
    vec_push(&aggregator->records,
             thread_record_of(role, sample, aggregator->builder.header->swap));
    vec_last(&aggregator->records)->sample =
        reference(aggregator, pending->key.stack, pending->label_set);
}

sample_ref aggregator_add_stackless(struct aggregator *aggregator, i32 pid, i32 tid, i32 cpu,
                                    u64 time)
{
    struct raw_frames *raw_frames = &aggregator->builder.raw_frames;
    struct perf_sample sample = {.stamp = {time, UINT64_MAX}, .pid = pid, .tid = tid, .cpu = cpu};
    struct task_view view = tasks_view(&raw_frames->symbolizer->tasks, pid, tid,
                                       (struct record_time){time, UINT64_MAX});
    sample_keys_find(&aggregator->sample_keys, &sample, view.comm);
    struct raw_stack stack = {
        .callers = TREE_ROOT,
        .leaf = raw_frames_intern(raw_frames, (struct raw_frame_key){.role = RAW_FRAME_NO_STACK})};
    return reference(aggregator, stack, aggregator->sample_keys.last_set);
}

static void count_sample(struct aggregator *aggregator, const struct pending *pending)
{
    const struct perf_sample *sample = &pending->job.sample;
    const struct load_plan *plan = &aggregator->options->plan;
    u32 row = table_intern(&aggregator->rows, &pending->key);
    weight_add(&aggregator->rows.items[row].weight, (struct weight){1, sample->period});
    if (plan->timeline.order)
        vec_push(&aggregator->timeline, {sample->stamp, sample->period, row});
    if (sample->branches.count ? plan->branches.edges : plan->branches.log) {
        const struct perf_event *event =
            &aggregator->builder.header->events.list.items[sample->event];
        struct branch_reader reader = branch_reader_over(&aggregator->builder.raw_frames, event,
                                                         sample, &pending->job.exec_context);
        branch_aggregator_add(&aggregator->branches, &reader, pending->key.sample_key, plan);
    }
}

/* Most of a sample's cost is cache misses, so each stage runs on a group of samples at a time. */
void aggregator_add_batch(struct aggregator *aggregator, const struct sample_batch *batch,
                          struct time_window window, const struct suspect_maps *suspects)
{
    struct pending group[BATCH_LIVE_SAMPLES];
    struct last_thread thread = {0};
    sample_batch_reader_start(&aggregator->reader, batch, &aggregator->builder.header->run_events);
    for (size_t read = BATCH_LIVE_SAMPLES; read == BATCH_LIVE_SAMPLES;) {
        struct pending *end = group;
        for (read = 0;
             read < BATCH_LIVE_SAMPLES && sample_batch_next(&aggregator->reader, &end->job.sample);
             read++)
            end += start_sample(aggregator, end, &thread, window, suspects);
        for (struct pending *pending = group; pending < end; pending++) {
            pending->key.stack = stack_builder_finish(&aggregator->builder, &pending->job);
            table_prefetch(&aggregator->rows, &pending->key, 0);
            prefetch_reference(aggregator, pending, 0);
        }
        for (struct pending *pending = group; pending < end; pending++) {
            table_prefetch(&aggregator->rows, &pending->key, 1);
            prefetch_reference(aggregator, pending, 1);
        }
        for (struct pending *pending = group; pending < end; pending++) {
            if (pending->key.sample_key != NO_ID)
                count_sample(aggregator, pending);
            if (unlikely(aggregator->derivation->roles))
                add_thread_record(aggregator, pending);
        }
    }
    if (aggregator->records.count)
        time_order_add(&aggregator->derivation->order, aggregator->records.items,
                       aggregator->records.count);
    aggregator->records.count = 0;
}
