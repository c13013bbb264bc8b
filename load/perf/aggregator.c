#include "load/perf/aggregator.h"

#include "symbolize/unwind/unwind.h"

struct pending {
    struct stack_job job;
    struct tally_key key;
};

/* What the last sample's thread came to. It holds for the next, if no change came after either. */
struct last_thread {
    struct last_thread_key {
        u32 event;
        i32 pid, tid, cpu;
    } key;
    bool is_valid;
    bool may_be_changing_program; /* it is in execve, or has exited */
    struct task_view view;
    u32 subject;
};

struct tally *tally_create(const struct load_options *options, const struct perf_header *header,
                           struct symbolizer *symbolizer)
{
    struct tally *tally = NEW(struct tally);
    tally->options = options;
    stack_builder_init(&tally->builder, header, symbolizer, options->details);
    return tally;
}

void tally_destroy(struct tally *tally)
{
    vec_foreach (subject, &tally->subjects)
        free(subject->made_up_name);
    stack_builder_deinit(&tally->builder);
    table_deinit(&tally->subjects);
    table_deinit(&tally->rows);
    vec_deinit(&tally->timeline);
    batch_reader_deinit(&tally->reader);
    branch_tally_deinit(&tally->branches);
    free(tally);
}

const char *tally_comm(const struct tally *tally, const struct subject *subject)
{
    const struct interner *comms = &tally->builder.sites.symbolizer->tasks.comms;
    return subject->made_up_name ? subject->made_up_name : interned(comms, subject->key.comm);
}

static void judge(struct tally *tally, struct subject *subject)
{
    if (subject->key.comm == NO_ID)
        subject->made_up_name = subject->key.is_guest
                                    ? mem_printf("[guest/%" PRId32 "]", subject->key.unnamed)
                                    : mem_printf(":%" PRId32, subject->key.unnamed);
    subject->kept = filter_keeps_comm(&tally->options->filter, tally_comm(tally, subject));
    subject->judged = true;
}

u32 tally_subject(struct tally *tally, const struct perf_sample *sample, u32 comm)
{
    unsigned details = tally->options->details;
    bool is_guest = sample_is_of_guest(sample);
    struct subject_key key = {
        .event = sample->event,
        .comm = is_guest ? NO_ID : comm,
        .unnamed = is_guest        ? (sample->guest ? sample->guest : sample->pid)
                   : comm == NO_ID ? sample->tid
                                   : 0,
        .is_guest = is_guest,
        .pid = details & DETAIL_PID ? sample->pid : -1,
        .tid = details & DETAIL_TID ? sample->tid : -1,
        .cpu = details & DETAIL_CPU ? sample->cpu : -1,
    };
    if (!tally->subjects.count ||
        memcmp(&tally->subjects.items[tally->last_subject].key, &key, sizeof key) != 0)
        tally->last_subject = table_intern(&tally->subjects, &key);
    struct subject *subject = &tally->subjects.items[tally->last_subject];
    if (unlikely(!subject->judged))
        judge(tally, subject);
    return subject->kept ? tally->last_subject : NO_ID;
}

static void identify(struct tally *tally, const struct perf_sample *sample,
                     struct last_thread *last, const struct doubts *doubts)
{
    const struct tasks *tasks = &tally->builder.sites.symbolizer->tasks;
    struct moment when = {sample->stamp.time, sample->stamp.position};
    struct last_thread_key key = {sample->event, sample->pid, sample->tid, sample->cpu};
    bool is_settled =
        moment_before(tasks->latest, when) && !sample_is_of_guest(sample) && !doubts->has_loss;
    if (is_settled && last->is_valid && key.event == last->key.event && key.pid == last->key.pid &&
        key.tid == last->key.tid && key.cpu == last->key.cpu)
        return;

    *last = (struct last_thread){key, is_settled, .subject = NO_ID};
    if (filter_keeps_ids(&tally->options->filter, sample->pid, sample->tid, sample->cpu)) {
        last->view = tasks_view(tasks, sample->pid, sample->tid, when);
        last->may_be_changing_program = last->view.exec_stage != EXEC_OVER || sample->pid < 0;
        if (doubts->has_loss)
            doubts_apply(doubts, when, &last->view);
        last->subject = tally_subject(tally, sample, last->view.comm);
    }
}

/* The user address from which a kernel sample's thread entered the kernel, or 0. */
static u64 user_entry_address(const struct tally *tally, const struct perf_sample *sample)
{
    for (size_t i = 0; i + 1 < sample->chain.count; i++) {
        if (sample->chain.items[i] == CONTEXT_USER)
            return sample->chain.items[i + 1];
    }
    const struct perf_header *header = tally->builder.header;
    u64 mask = header->events.list.items[sample->event].user_regs_mask;
    const struct arch *arch =
        sample->user_regs.count ? arch_of_task(header->arch, mask, sample->user_is_32_bit) : NULL;
    struct unwinder unwinder;
    bool has_pc = arch && unwinder_init(&unwinder, arch, mask, (const u64 *)sample->user_regs.items,
                                        (struct stack_copy){sample->user_stack, false});
    return has_pc ? unwinder.pc : 0;
}

/* False if a filter drops the sample. */
static bool start(struct tally *tally, struct pending *pending, struct last_thread *thread,
                  struct time_window window, const struct doubts *doubts)
{
    const struct perf_sample *sample = &pending->job.sample;
    if (!time_window_has(window, sample->stamp.time))
        return false;
    identify(tally, sample, thread, doubts);
    if (thread->subject == NO_ID)
        return false;
    pending->key.subject = thread->subject;
    pending->job.vantage =
        (struct vantage){thread->view.user_space, thread->view.kernel_space, sample->stamp.time};
    if (unlikely(thread->may_be_changing_program) && sample->mode == MODE_KERNEL) {
        u64 addr = user_entry_address(tally, sample);
        if (addr)
            pending->job.vantage.user_space =
                tasks_space_under_kernel(doubts->tasks, &thread->view, sample->pid, addr);
    }
    stack_builder_start(&tally->builder, &pending->job);
    return true;
}

static void record(struct tally *tally, const struct pending *pending)
{
    const struct perf_sample *sample = &pending->job.sample;
    unsigned details = tally->options->details;
    weight_add(&table_entry(&tally->rows, &pending->key)->weight,
               (struct weight){1, sample->period});
    if (details & DETAIL_TIMELINE)
        vec_push(&tally->timeline, {sample->stamp, pending->key, sample->period});
    if (details & (sample->branches.count ? DETAIL_BRANCHES : DETAIL_BRANCH_LOG)) {
        const struct perf_event *event = &tally->builder.header->events.list.items[sample->event];
        struct branch_reader reader = {&tally->builder.sites, event, sample, &pending->job.vantage,
                                       0};
        branch_tally_add(&tally->branches, &reader, pending->key.subject, details);
    }
}

/* Most of a sample's cost is waiting for memory, so each stage is done for a group at a time. */
void tally_add_batch(struct tally *tally, const struct batch *batch, struct time_window window,
                     const struct doubts *doubts)
{
    struct pending group[BATCH_LIVE_SAMPLES];
    struct last_thread thread = {0};
    batch_reader_start(&tally->reader, batch);
    while (tally->reader.count < batch->count) {
        struct pending *end = group;
        for (size_t i = 0; i < BATCH_LIVE_SAMPLES && batch_next(&tally->reader, &end->job.sample);
             i++)
            end += start(tally, end, &thread, window, doubts);
        for (struct pending *pending = group; pending < end; pending++) {
            pending->key.stack = stack_builder_finish(&tally->builder, &pending->job);
            table_prefetch(&tally->rows, &pending->key, 0);
        }
        for (struct pending *pending = group; pending < end; pending++)
            table_prefetch(&tally->rows, &pending->key, 1);
        for (struct pending *pending = group; pending < end; pending++)
            record(tally, pending);
    }
}
