#include "load/perf/scheduler.h"

#include "base/io/file.h"
#include "base/memory_limit.h"
#include "load/perf/recording_host.h"
#include "load/perf/sideband_queue.h"
#include "symbolize/naming.h"

#include <errno.h>
#include <unistd.h>

/* Releasing batches synchronizes the threads, so several small rounds are released together. */
#define RELEASED_SIZE (4 * MIB)

/* How much the held batches may take: before any round has ended, and afterwards. */
#define HELD_WITHOUT_ROUNDS (24 * MIB)
#define HELD_WITH_ROUNDS (72 * MIB)

/* How much more the held and the waiting batches may take together than the held alone have. */
#define WAITING_ALLOWANCE (4 * MIB)

/* A smaller file is counted so soon that a guess about its DWARF would gain little. */
#define GUESSING_SIZE (4 * MIB)

#define SAMPLES_PER_REPORT 1024

enum phase {
    PHASE_BY_ROUNDS,
    PHASE_SPILLING,      /* samples are written to a temporary file */
    PHASE_SIDEBAND_ONLY, /* samples are skipped, and left for a second pass */
    PHASE_SECOND_PASS,   /* all sideband is applied, so samples are counted at once */
};

struct scheduler {
    struct perfdata *data;
    struct workers *workers;
    struct symbolizer *symbolizer;
    struct weigher *weigher;
    event_totals *totals; /* NULL in a recount */
    bool needs_payload;   /* for labels */
    enum phase phase;
    struct error *error;

    struct sideband_queue sideband;
    struct sample_batch *filling;
    VEC(struct sample_batch *) held;
    size_t held_size, peak_held_size;
    u64 counted;       /* samples that have been submitted to the workers */
    u64 seen;          /* samples that have been read in this pass */
    u64 to_skip;       /* samples that the second pass must not count again */
    u64 parallel_size; /* of the files that this pass has read on all threads */
    int spill_fd;

    size_t listed_ids;
    bool has_described_host, saw_kernel, prepared_kernel;
    struct job_group preparing;
};

static void read_symbols(void *object)
{
    object_read_symbols(object);
}

/* The kernel's symbols take long to read, so that starts once they are sure to be needed. */
static bool awaits_kernel_symbols(const struct scheduler *self)
{
    return self->saw_kernel && self->symbolizer->kernel->reference_symbol && !self->prepared_kernel;
}

/* Applies the sideband records up to `time` to the symbolizer. */
static void apply_sideband(struct scheduler *self, u64 time)
{
    struct symbolizer *symbolizer = self->symbolizer;
    const struct perfdata *data = self->data;
    workers_wait(self->workers);
    if (!self->has_described_host)
        describe_recording_host(&symbolizer->origin, data);
    self->has_described_host = true;
    set_recording_dates(&symbolizer->origin, data);
    for (; self->listed_ids < data->header.build_ids.count; self->listed_ids++) {
        const struct perf_build_id *entry = &data->header.build_ids.items[self->listed_ids];
        symbolizer_list_build_id(symbolizer, entry->path, entry->in_kernel, &entry->id);
    }

    unsigned epoch = symbolizer->epoch;
    sideband_queue_apply(&self->sideband, time, symbolizer, &self->workers->suspects,
                         &self->workers->processes);
    symbolizer_catch_up(symbolizer);
    for (size_t i = 0; epoch != symbolizer->epoch && i < self->workers->aggregators.count; i++)
        stack_builder_clear_caches(&self->workers->aggregators.items[i]->builder);
    self->workers->window =
        filter_window(&self->workers->options->filter, perf_record_stats_start(&data->stats),
                      perf_record_stats_end(&data->stats));

    if (awaits_kernel_symbols(self)) {
        pool_submit(self->workers->options->pool, &self->preparing, read_symbols,
                    symbolizer->kernel);
        self->prepared_kernel = true;
    }
}

static void submit_held(struct scheduler *self, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        self->counted += self->held.items[i]->count;
        self->held_size -= sample_batch_size(self->held.items[i]);
        workers_submit(self->workers, self->held.items[i]);
    }
    self->held.count -= count;
    if (count)
        memmove(self->held.items, self->held.items + count,
                self->held.count * sizeof(struct sample_batch *));
}

static void report(const struct scheduler *self)
{
    const struct progress_sink *progress = &self->workers->options->progress;
    const struct source *source = self->data->source;
    if (self->data->header.is_directory)
        report_progress(progress, STAGE_COUNTING, self->seen, 0);
    else
        report_progress(progress, STAGE_READING, source->offset,
                        source->seekable ? source->size : 0);
}

static void spill_or_drop_held(struct scheduler *self)
{
    if (self->phase == PHASE_BY_ROUNDS) {
        self->phase = self->data->source->seekable ? PHASE_SIDEBAND_ONLY : PHASE_SPILLING;
        if (self->phase == PHASE_SPILLING)
            self->error = file_create_temporary(&self->spill_fd);
    }
    vec_foreach (batch, &self->held) {
        int failure = 0;
        if (self->phase == PHASE_SPILLING && !self->error)
            failure = sample_batch_write(*batch, self->spill_fd);
        if (failure)
            self->error = file_temporary_error(failure);
        workers_discard(self->workers, *batch);
    }
    self->held.count = self->held_size = self->peak_held_size = 0;
}

static void hold(struct scheduler *self, struct sample_batch *batch)
{
    vec_push(&self->held, batch);
    self->held_size += sample_batch_size(batch);
    self->peak_held_size = MAX(self->peak_held_size, self->held_size);
}

/* If the workers are falling behind, this thread helps them rather than take more memory. */
static void throttle(struct scheduler *self)
{
    workers_throttle(self->workers, self->peak_held_size - self->held_size + WAITING_ALLOWANCE);
}

static size_t held_limit(const struct scheduler *self)
{
    return self->data->stats.has_rounds ? HELD_WITH_ROUNDS : HELD_WITHOUT_ROUNDS;
}

static void finish_batch(struct scheduler *self)
{
    hold(self, self->filling);
    self->filling = workers_take_batch(self->workers);
    if (self->phase == PHASE_SECOND_PASS) {
        submit_held(self, 1);
    } else if (self->phase != PHASE_BY_ROUNDS || self->held_size > held_limit(self)) {
        spill_or_drop_held(self);
    }
    throttle(self);
}

/* The time before which every sample has been submitted, given that none earlier will be read. */
static u64 submitted_until(const struct scheduler *self, u64 watermark)
{
    u64 time = MIN(watermark, self->filling->earliest_time);
    vec_foreach (batch, &self->held)
        time = MIN(time, (*batch)->earliest_time);
    return time;
}

/* Whether the workers must stop for apply_sideband() before they get the samples up to `time`. */
static bool has_news(const struct scheduler *self, u64 time)
{
    const struct workers *workers = self->workers;
    return !self->has_described_host || sideband_queue_has_due(&self->sideband, time) ||
           self->listed_ids < self->data->header.build_ids.count || awaits_kernel_symbols(self) ||
           self->data->header.is_pipe /* a jitdump may be growing */ ||
           filter_has_time(&workers->options->filter) || workers->derivation.roles;
}

static void on_watermark(void *context, u64 time)
{
    struct scheduler *self = context;
    struct derivation *derivation = &self->workers->derivation;
    report(self);
    derivation->watermark = time;
    /* With many switches and few samples, a batch would take too long to fill. */
    bool has_backlog = self->phase == PHASE_BY_ROUNDS && derivation_has_backlog(derivation) &&
                       self->data->stats.has_initial_state;
    if (has_backlog && self->filling->count)
        finish_batch(self);
    size_t ready = 0, ready_size = 0;
    while (ready < self->held.count && self->held.items[ready]->latest_time <= time)
        ready_size += sample_batch_size(self->held.items[ready++]);
    if (self->phase == PHASE_BY_ROUNDS && (ready_size >= RELEASED_SIZE || has_backlog) &&
        self->data->stats.has_initial_state) {
        if (has_news(self, time)) {
            apply_sideband(self, time);
            derivation_release(derivation, submitted_until(self, time));
        }
        dwarf_preload_update(&self->workers->preload);
        submit_held(self, ready);
    }
}

/* The kernel's mapping predates the recording, so its symbols need not wait for a round to end. */
static void on_first_kernel_sample(struct scheduler *self)
{
    self->saw_kernel = true;
    if (!self->data->header.is_pipe && self->data->stats.has_initial_state)
        apply_sideband(self, 0);
}

/* The derivation, if this pass is the one that gives it the records other than samples. */
static struct derivation *derivation_to_feed(struct scheduler *self)
{
    struct derivation *derivation = &self->workers->derivation;
    if (unlikely(!derivation->has_started)) {
        workers_wait(self->workers);
        derivation_start(derivation);
    }
    bool is_recount = !self->totals;
    return derivation->roles && (self->phase != PHASE_SECOND_PASS || is_recount) ? derivation
                                                                                 : NULL;
}

/* Only the first pass counts negative values. */
static const struct perf_sample *weigh(struct scheduler *self, const struct perf_sample *sample,
                                       struct perf_sample *copy)
{
    u64 negative_values = self->weigher->negative_values;
    *copy = *sample;
    copy->period = weigher_weigh(self->weigher, sample);
    if (self->phase == PHASE_SECOND_PASS)
        self->weigher->negative_values = negative_values;
    return copy;
}

static void add_to_totals(struct scheduler *self, u32 event, struct weight weight)
{
    while (unlikely(self->totals->count <= event))
        vec_push(self->totals, {0});
    weight_add(&self->totals->items[event], weight);
}

static void on_sample(void *context, const struct perf_sample *sample)
{
    struct scheduler *self = context;
    if (unlikely(self->seen++ % SAMPLES_PER_REPORT == 0))
        report(self);
    struct derivation *derivation = derivation_to_feed(self);
    if (derivation)
        derivation_see_sample(derivation, sample);
    struct perf_sample weighed;
    if (unlikely(self->weigher->key))
        sample = weigh(self, sample, &weighed);
    if (self->phase != PHASE_SECOND_PASS) {
        add_to_totals(self, sample->event, (struct weight){1, sample->period});
        if (unlikely(sample->mode == MODE_KERNEL && !self->saw_kernel))
            on_first_kernel_sample(self);
    } else if (self->to_skip) {
        self->to_skip--;
        return;
    }
    if (self->phase == PHASE_SIDEBAND_ONLY)
        return;

    struct perf_sample without_branches;
    const struct perf_event *event = &self->data->header.events.list.items[sample->event];
    if (sample->branches.count && !plan_uses_branches(&self->workers->options->plan, event)) {
        without_branches = *sample;
        without_branches.branches.count = 0;
        sample = &without_branches;
    }
    bool with_payload = (self->needs_payload || self->workers->derivation.roles) &&
                        (sample->raw.size | sample->data_address | sample->data_source);
    if (unlikely(!sample_batch_add(self->filling, sample, with_payload))) {
        finish_batch(self);
        sample_batch_add(self->filling, sample, with_payload);
    }
}

static struct pool *pool_for_runs(void *context, u64 file_size)
{
    struct scheduler *self = context;
    /* Weights from a field, waits and durations all need this thread to see each sample. */
    if (self->weigher->key || derivation_to_feed(self))
        return NULL;
    /* A run keeps its whole window mapped, which takes more room than copies of its samples. */
    if (virtual_memory_is_scarce())
        return NULL;
    self->parallel_size += file_size;
    workers_scale_to(self->workers, self->parallel_size);
    return self->workers->options->pool;
}

static void deliver_singly(struct scheduler *self, struct run_records records)
{
    for (struct perf_sample sample;
         run_records_next(&records, &self->data->header.run_events, &sample);)
        on_sample(self, &sample);
}

static void on_sample_run(void *context, const struct sample_run *run)
{
    struct scheduler *self = context;
    /* Copies can be much smaller, and a second pass would have to decompress everything again. */
    bool needs_packing = run->window->buffer && self->held_size > held_limit(self) / 2;
    if (needs_packing || (self->to_skip && self->to_skip < run->count)) {
        deliver_singly(self, run->records);
        return;
    }
    if (self->seen / SAMPLES_PER_REPORT != (self->seen + run->count) / SAMPLES_PER_REPORT)
        report(self);
    self->seen += run->count;
    if (self->phase != PHASE_SECOND_PASS) {
        for (const struct run_total *total = run->totals; total < run->totals + run->total_count;
             total++)
            add_to_totals(self, total->event, (struct weight){total->samples, total->period});
        if (run->has_kernel_samples && !self->saw_kernel)
            on_first_kernel_sample(self);
    } else if (self->to_skip) {
        self->to_skip -= run->count;
        return;
    }
    if (self->phase != PHASE_SIDEBAND_ONLY && !sample_batch_add_run(self->filling, run)) {
        finish_batch(self);
        sample_batch_add_run(self->filling, run);
    }
}

static void guess_dwarf(struct scheduler *self, const struct perf_mmap *mapping)
{
    const struct perfdata *data = self->data;
    if (!self->workers->preload.libc_path && data->source->seekable &&
        data->source->size >= GUESSING_SIZE && data->header.hostname &&
        text_equal(data->header.hostname, self->symbolizer->env.host.nodename) &&
        path_is_libc(mapping->path))
        dwarf_preload_guess(&self->workers->preload, mapping->path);
}

static void on_sideband(void *context, const struct perf_sideband *sideband)
{
    struct scheduler *self = context;
    if (self->phase != PHASE_SECOND_PASS)
        sideband_queue_add(&self->sideband, sideband);
    if (sideband->kind == SIDEBAND_MMAP)
        guess_dwarf(self, &sideband->mmap);
    /* A pipe can have the kernel's mappings before the records that describe its events. */
    struct derivation *derivation =
        sideband->kind == SIDEBAND_MMAP ? NULL : derivation_to_feed(self);
    if (derivation)
        derivation_add_sideband(derivation, sideband);
}

static void on_context_switch(void *context, const struct perf_switch *record)
{
    struct derivation *derivation = derivation_to_feed(context);
    if (derivation)
        derivation_add_switch(derivation, record);
}

static void on_lost(void *context, const struct perf_lost *record)
{
    struct derivation *derivation = derivation_to_feed(context);
    if (derivation)
        derivation_add_lost(derivation, record);
}

static void on_header_changing(void *context)
{
    workers_wait(((struct scheduler *)context)->workers);
}

static struct perf_visitor visitor_of(struct scheduler *self)
{
    return (struct perf_visitor){.context = self,
                                 .sample = on_sample,
                                 .pool_for_runs = pool_for_runs,
                                 .sample_run = on_sample_run,
                                 .sideband = on_sideband,
                                 .context_switch = on_context_switch,
                                 .lost = on_lost,
                                 .watermark = on_watermark,
                                 .header_changing = on_header_changing};
}

static void count_batch(struct scheduler *self, struct sample_batch *batch)
{
    workers_submit(self->workers, batch);
    throttle(self);
}

/* Passes each spilled batch to `use`, which takes ownership of it. */
static struct error *read_spilled(struct scheduler *self,
                                  void (*use)(struct scheduler *self, struct sample_batch *batch))
{
    int failure = lseek(self->spill_fd, 0, SEEK_SET) < 0 ? errno : 0;
    while (!failure) {
        struct sample_batch *batch = workers_take_batch(self->workers);
        failure = sample_batch_read(batch, self->spill_fd);
        if (failure || !batch->count) {
            workers_discard(self->workers, batch);
            break;
        }
        use(self, batch);
    }
    return failure ? file_temporary_error(failure) : NULL;
}

static void note_pages_of_sample(void *context, const struct perf_sample *sample)
{
    struct scheduler *self = context;
    sampled_pages_add(&self->workers->suspects.sampled_pages, sample, self->data->header.swap);
}

static void note_pages_of_batch(struct scheduler *self, const struct sample_batch *batch)
{
    struct sample_batch_reader reader = {0};
    sample_batch_reader_start(&reader, batch, &self->data->header.run_events);
    for (struct perf_sample sample; sample_batch_next(&reader, &sample);)
        note_pages_of_sample(self, &sample);
    sample_batch_reader_deinit(&reader);
}

static void note_pages_and_discard(struct scheduler *self, struct sample_batch *batch)
{
    note_pages_of_batch(self, batch);
    workers_discard(self->workers, batch);
}

/* After a corrupt part, the uncounted samples show which processes still ran the same program. */
static struct error *gather_sampled_pages(struct scheduler *self)
{
    struct error *error = NULL;
    if (self->phase == PHASE_SIDEBAND_ONLY)
        error = perfdata_read(
            self->data, &(struct perf_visitor){.context = self, .sample = note_pages_of_sample});
    if (self->phase == PHASE_SPILLING)
        error = read_spilled(self, note_pages_and_discard);
    vec_foreach (batch, &self->held)
        note_pages_of_batch(self, *batch);
    note_pages_of_batch(self, self->filling);
    sampled_pages_finish(&self->workers->suspects.sampled_pages);
    return error;
}

static struct error *read_and_count(struct scheduler *self)
{
    struct perf_visitor visitor = visitor_of(self);
    report(self);
    struct error *error = perfdata_read(self->data, &visitor);
    error = error_first(error, self->error);
    if (!error && self->data->stats.corrupt_parts)
        error = gather_sampled_pages(self);
    if (error)
        return error;

    apply_sideband(self, UINT64_MAX);
    if (self->phase == PHASE_SPILLING)
        error = read_spilled(self, count_batch);
    if (self->phase == PHASE_SIDEBAND_ONLY) {
        self->phase = PHASE_SECOND_PASS;
        self->to_skip = self->counted;
        self->seen = self->parallel_size = 0;
        sample_batch_clear(self->filling);
        error = perfdata_read(self->data, &visitor);
    }
    hold(self, self->filling);
    self->filling = NULL;
    submit_held(self, self->held.count);
    return error;
}

struct error *schedule_counting(struct perfdata *data, struct workers *workers,
                                struct weigher *weigher, event_totals *totals)
{
    struct scheduler self = {
        .data = data,
        .workers = workers,
        .symbolizer = workers->symbolizer,
        .weigher = weigher,
        .needs_payload = options_need_payload(workers->options),
        .totals = totals,
        .phase = filter_needs_duration(&workers->options->filter) ? PHASE_SIDEBAND_ONLY
                                                                  : PHASE_BY_ROUNDS,
        .filling = workers_take_batch(workers),
        .spill_fd = -1,
    };
    struct error *error = read_and_count(&self);
    workers_wait(workers);
    pool_wait(workers->options->pool, &self.preparing);
    if (!error)
        error = derivation_finish(&workers->derivation);

    vec_foreach (batch, &self.held)
        workers_discard(workers, *batch);
    sample_batch_destroy(self.filling);
    workers_end_counting(workers);
    vec_deinit(&self.held);
    sideband_queue_deinit(&self.sideband);
    if (self.spill_fd >= 0)
        close(self.spill_fd);
    return error;
}

struct error *schedule_recounting(struct perfdata *data, struct workers *workers,
                                  struct weigher *weigher)
{
    workers_reset(workers);
    struct scheduler self = {.data = data,
                             .workers = workers,
                             .symbolizer = workers->symbolizer,
                             .weigher = weigher,
                             .needs_payload = options_need_payload(workers->options),
                             .phase = PHASE_SECOND_PASS,
                             .filling = workers_take_batch(workers)};
    struct perf_visitor visitor = visitor_of(&self);
    struct error *error = perfdata_read(data, &visitor);
    workers_submit(workers, self.filling);
    workers_wait(workers);
    workers_end_counting(workers);
    vec_deinit(&self.held);
    return error ? error : derivation_finish(&workers->derivation);
}
