#include "load/perf/scheduler.h"

#include "base/io/file.h"
#include "load/perf/origin.h"
#include "load/perf/sideband_queue.h"
#include "symbolize/naming.h"

#include <errno.h>
#include <unistd.h>

/* Each release makes the threads meet, so small rounds are let through several at a time. */
#define RELEASED_BATCHES 8

/* How many batches may be held: before any round has ended, and afterwards. */
#define HELD_WITHOUT_ROUNDS 48
#define HELD_WITH_ROUNDS 128

#define SAMPLES_PER_REPORT 1024

enum phase {
    PHASE_BY_ROUNDS,
    PHASE_SETTING_ASIDE, /* samples go to a temporary file */
    PHASE_LOOKING_AHEAD, /* samples are passed over */
    PHASE_SECOND_LOOK,   /* all changes have been applied, and samples are counted as they come */
};

struct scheduler {
    struct perfdata *data;
    struct counting *counting;
    struct symbolizer *symbolizer;
    event_totals *totals;
    enum phase phase;
    struct error *error;

    struct sideband_queue sideband_queue;
    struct batch *filling;
    VEC(struct batch *) held;
    u64 counted; /* samples, from the start of the recording */
    u64 seen;    /* likewise, in this look */
    u64 to_skip; /* in the second look */
    int aside;

    size_t listed_ids;
    bool has_origin, saw_kernel, prepared_kernel;
    struct job_group preparing;
};

static void prepare_names(void *object)
{
    object_read_symbols(object);
}

/* Brings the symbolizer up to `time`. */
static void apply_sideband_queue(struct scheduler *self, u64 time)
{
    struct symbolizer *symbolizer = self->symbolizer;
    const struct perfdata *data = self->data;
    counting_wait(self->counting);
    if (!self->has_origin)
        origin_describe(&symbolizer->origin, data);
    self->has_origin = true;
    origin_date(&symbolizer->origin, data);
    for (; self->listed_ids < data->header.build_ids.count; self->listed_ids++) {
        const struct perf_build_id *entry = &data->header.build_ids.items[self->listed_ids];
        symbolizer_list_build_id(symbolizer, entry->path, entry->in_kernel, &entry->id);
    }

    unsigned epoch = symbolizer->epoch;
    sideband_queue_apply(&self->sideband_queue, time, symbolizer, &self->counting->doubts);
    symbolizer_catch_up(symbolizer);
    for (size_t i = 0; epoch != symbolizer->epoch && i < self->counting->idle.count; i++)
        stack_builder_forget(&self->counting->idle.items[i]->builder);
    self->counting->window =
        filter_window(&self->counting->options->filter, data->record_stats.first_time,
                      data->record_stats.last_time);

    /* The kernel's symbols take long to read, so that starts once they are sure to be needed. */
    if (self->saw_kernel && symbolizer->kernel->reference_symbol && !self->prepared_kernel) {
        pool_submit(self->counting->options->pool, &self->preparing, prepare_names,
                    symbolizer->kernel);
        self->prepared_kernel = true;
    }
}

static void submit_held(struct scheduler *self, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        self->counted += self->held.items[i]->count;
        counting_submit(self->counting, self->held.items[i]);
    }
    self->held.count -= count;
    if (count)
        memmove(self->held.items, self->held.items + count,
                self->held.count * sizeof(struct batch *));
}

static void report(const struct scheduler *self)
{
    const struct progress_sink *progress = &self->counting->options->progress;
    const struct source *source = self->data->source;
    if (self->data->header.is_directory)
        report_progress(progress, STAGE_COUNTING, self->seen, 0);
    else
        report_progress(progress, STAGE_READING, source->offset,
                        source->seekable ? source->size : 0);
}

static void on_watermark(void *context, u64 time)
{
    struct scheduler *self = context;
    report(self);
    size_t ripe = 0;
    while (ripe < self->held.count && self->held.items[ripe]->latest_time <= time)
        ripe++;
    if (ripe >= RELEASED_BATCHES && self->data->record_stats.has_initial_state) {
        apply_sideband_queue(self, time);
        submit_held(self, ripe);
    }
}

static size_t plain_size(const struct batch *batch)
{
    return offsetof(struct batch, words) - BATCH_PLAIN_OFFSET + batch->size * sizeof(u64);
}

static void let_go_of_held(struct scheduler *self)
{
    if (self->phase == PHASE_BY_ROUNDS) {
        self->phase = self->data->source->seekable ? PHASE_LOOKING_AHEAD : PHASE_SETTING_ASIDE;
        if (self->phase == PHASE_SETTING_ASIDE)
            self->error = file_create_temporary(&self->aside);
    }
    vec_foreach (batch, &self->held) {
        int failure = 0;
        if (self->phase == PHASE_SETTING_ASIDE && !self->error)
            failure =
                file_write(self->aside, (u8 *)*batch + BATCH_PLAIN_OFFSET, plain_size(*batch));
        if (failure)
            self->error = file_temporary_error(failure);
        counting_discard(self->counting, *batch);
    }
    self->held.count = 0;
}

static void finish_batch(struct scheduler *self)
{
    vec_push(&self->held, self->filling);
    self->filling = counting_take_batch(self->counting);
    if (self->phase == PHASE_SECOND_LOOK) {
        submit_held(self, 1);
        counting_throttle(self->counting);
    } else if (self->phase != PHASE_BY_ROUNDS ||
               self->held.count >
                   (self->data->record_stats.has_rounds ? HELD_WITH_ROUNDS : HELD_WITHOUT_ROUNDS)) {
        let_go_of_held(self);
    }
}

static bool needs_branches(const struct scheduler *self, const struct perf_sample *sample)
{
    const struct perf_event *event = &self->data->header.events.list.items[sample->event];
    return self->counting->options->plan.branches.edges || perf_event_has_lbr_stack(event) ||
           perf_event_has_calls_and_returns(event);
}

/* The kernel's mapping predates the recording, so its symbols need not wait for a round to end. */
static void meet_kernel(struct scheduler *self)
{
    self->saw_kernel = true;
    if (!self->data->header.is_pipe && self->data->record_stats.has_initial_state)
        apply_sideband_queue(self, 0);
}

static void on_sample(void *context, const struct perf_sample *sample)
{
    struct scheduler *self = context;
    if (unlikely(self->seen++ % SAMPLES_PER_REPORT == 0))
        report(self);
    if (self->phase != PHASE_SECOND_LOOK) {
        while (unlikely(self->totals->count <= sample->event))
            vec_push(self->totals, {0});
        weight_add(&self->totals->items[sample->event], (struct weight){1, sample->period});
        if (unlikely(sample->mode == MODE_KERNEL && !self->saw_kernel))
            meet_kernel(self);
    } else if (self->to_skip) {
        self->to_skip--;
        return;
    }
    if (self->phase == PHASE_LOOKING_AHEAD)
        return;

    struct perf_sample without_branches;
    if (sample->branches.count && !needs_branches(self, sample)) {
        without_branches = *sample;
        without_branches.branches.count = 0;
        sample = &without_branches;
    }
    if (unlikely(!batch_add(self->filling, sample))) {
        finish_batch(self);
        batch_add(self->filling, sample);
    }
}

static void on_sideband(void *context, const struct perf_sideband *sideband)
{
    struct scheduler *self = context;
    if (self->phase != PHASE_SECOND_LOOK)
        sideband_queue_add(&self->sideband_queue, sideband);
}

static void on_header_changing(void *context)
{
    counting_wait(((struct scheduler *)context)->counting);
}

static void count_batch(struct scheduler *self, struct batch *batch)
{
    counting_submit(self->counting, batch);
    counting_throttle(self->counting);
}

/* Hands each batch that was set aside to `use`, which takes it over. */
static struct error *read_back(struct scheduler *self,
                               void (*use)(struct scheduler *self, struct batch *batch))
{
    size_t head_size = offsetof(struct batch, words) - BATCH_PLAIN_OFFSET;
    int failure = lseek(self->aside, 0, SEEK_SET) < 0 ? errno : 0;
    while (!failure) {
        struct batch *batch = counting_take_batch(self->counting);
        if (file_read(self->aside, (u8 *)batch + BATCH_PLAIN_OFFSET, head_size, &failure) ==
            head_size)
            file_read(self->aside, batch->words, batch->size * sizeof(u64), &failure);
        if (failure || !batch->count) {
            counting_discard(self->counting, batch);
            break;
        }
        use(self, batch);
    }
    return failure ? file_temporary_error(failure) : NULL;
}

static void sight_sample(void *context, const struct perf_sample *sample)
{
    struct scheduler *self = context;
    sightings_add(&self->counting->doubts.sightings, sample, self->data->header.swap);
}

static void sight_batch(struct scheduler *self, const struct batch *batch)
{
    struct batch_reader reader = {0};
    batch_reader_start(&reader, batch);
    for (struct perf_sample sample; batch_next(&reader, &sample);)
        sight_sample(self, &sample);
    batch_reader_deinit(&reader);
}

static void sight_and_discard(struct scheduler *self, struct batch *batch)
{
    sight_batch(self, batch);
    counting_discard(self->counting, batch);
}

/* After a loss of records, the samples that are not yet counted show which processes lived on. */
static struct error *gather_sightings(struct scheduler *self)
{
    struct error *error = NULL;
    if (self->phase == PHASE_LOOKING_AHEAD)
        error = perfdata_read(self->data, &(struct perf_visitor){self, .sample = sight_sample});
    if (self->phase == PHASE_SETTING_ASIDE)
        error = read_back(self, sight_and_discard);
    vec_foreach (batch, &self->held)
        sight_batch(self, *batch);
    sight_batch(self, self->filling);
    sightings_finish(&self->counting->doubts.sightings);
    return error;
}

static struct error *read_and_count(struct scheduler *self)
{
    struct perf_visitor visitor = {self, on_sample, on_sideband, on_watermark, on_header_changing};
    report(self);
    struct error *error = perfdata_read(self->data, &visitor);
    error = error_first(error, self->error);
    if (!error && self->data->record_stats.losses)
        error = gather_sightings(self);
    if (error)
        return error;

    apply_sideband_queue(self, UINT64_MAX);
    if (self->phase == PHASE_SETTING_ASIDE)
        error = read_back(self, count_batch);
    if (self->phase == PHASE_LOOKING_AHEAD) {
        self->phase = PHASE_SECOND_LOOK;
        self->to_skip = self->counted;
        self->seen = 0;
        batch_clear(self->filling);
        error = perfdata_read(self->data, &visitor);
    }
    vec_push(&self->held, self->filling);
    self->filling = NULL;
    submit_held(self, self->held.count);
    return error;
}

struct error *schedule_counting(struct perfdata *data, struct counting *counting,
                                event_totals *totals)
{
    struct scheduler self = {
        .data = data,
        .counting = counting,
        .symbolizer = counting->symbolizer,
        .totals = totals,
        .phase = filter_needs_duration(&counting->options->filter) ? PHASE_LOOKING_AHEAD
                                                                   : PHASE_BY_ROUNDS,
        .filling = counting_take_batch(counting),
        .aside = -1,
    };
    struct error *error = read_and_count(&self);
    counting_wait(counting);
    pool_wait(counting->options->pool, &self.preparing);

    vec_foreach (batch, &self.held)
        counting_discard(counting, *batch);
    free(self.filling);
    counting_release_batches(counting);
    vec_deinit(&self.held);
    sideband_queue_deinit(&self.sideband_queue);
    if (self.aside >= 0)
        close(self.aside);
    return error;
}

struct error *schedule_recounting(struct perfdata *data, struct counting *counting)
{
    vec_foreach (aggregator, &counting->idle)
        aggregator_destroy(*aggregator);
    counting->idle.count = 0;
    struct scheduler self = {.data = data,
                             .counting = counting,
                             .symbolizer = counting->symbolizer,
                             .phase = PHASE_SECOND_LOOK,
                             .filling = counting_take_batch(counting)};
    struct perf_visitor visitor = {&self, on_sample, on_sideband, on_watermark, on_header_changing};
    struct error *error = perfdata_read(data, &visitor);
    counting_submit(counting, self.filling);
    counting_wait(counting);
    counting_release_batches(counting);
    vec_deinit(&self.held);
    return error;
}
