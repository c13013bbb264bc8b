#include "profile/load/tally.h"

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

/* NO_ID if the filter drops it. */
static u32 subject_of(struct tally *tally, const struct perf_sample *sample, u32 comm)
{
    unsigned details = tally->options->details;
    bool is_guest = sample->guest || mode_is_guest(sample->mode);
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

static void add_sample(struct tally *tally, const struct perf_sample *sample)
{
    struct moment when = {sample->stamp.time, sample->stamp.position};
    struct task_view view =
        tasks_view(&tally->builder.sites.symbolizer->tasks, sample->pid, sample->tid, when);
    u32 subject = subject_of(tally, sample, view.comm);
    if (subject == NO_ID)
        return;

    struct vantage vantage = {view.user_space, view.kernel_space, when.time};
    struct tally_key key = {stack_builder_add(&tally->builder, sample, &vantage), subject};
    weight_add(&table_entry(&tally->rows, &key)->weight, (struct weight){1, sample->period});
    if (tally->options->details & DETAIL_TIMELINE)
        vec_push(&tally->timeline, {sample->stamp, key, sample->period});
    if (sample->branches.count && (tally->options->details & DETAIL_BRANCHES)) {
        const struct perf_event *event = &tally->builder.header->events.list.items[sample->event];
        struct branch_reader reader = {&tally->builder.sites, event, sample, &vantage, 0};
        branch_tally_add(&tally->branches, &reader, subject, tally->options->details);
    }
}

void tally_add_batch(struct tally *tally, const struct batch *batch, struct time_window window)
{
    struct perf_sample sample;
    for (size_t position = 0; batch_next(batch, &position, &sample);) {
        bool in_window = sample.stamp.time >= window.start &&
                         (sample.stamp.time < window.end || window.end == UINT64_MAX);
        if (in_window &&
            filter_keeps_ids(&tally->options->filter, sample.pid, sample.tid, sample.cpu))
            add_sample(tally, &sample);
    }
}
