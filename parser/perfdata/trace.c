#include "parser/perfdata/trace.h"

#include "base/io/file.h"

#include <unistd.h>

/* The words of AUXTRACE_INFO; old recordings have fewer. A "BIT" is a mask for `config`. */
enum info_word {
    INFO_PMU,
    INFO_TIME_SHIFT,
    INFO_TIME_MULTIPLIER,
    INFO_TIME_ZERO,
    INFO_HAS_TIME_ZERO,
    INFO_TSC_BIT,
    INFO_NO_RETURN_COMPRESSION_BIT,
    INFO_SWITCHES,
    INFO_SNAPSHOT,
    INFO_PER_CPU,
    INFO_MTC_BIT,
    INFO_MTC_PERIOD_BITS,
    INFO_TSC_PER_CRYSTAL,
    INFO_CRYSTAL_PER_TSC,
    INFO_CYC_BIT,
    INFO_NOMINAL_RATIO,
    INFO_FILTER_SIZE,
};

/* Unless the pass-through bit (`pt`) is set, the kernel traces branches whatever `branch` says. */
#define CONFIG_PASS_THROUGH BIT(0)
#define CONFIG_BRANCHES BIT(13)
#define CONFIG_NO_TNT BIT(55)
#define SWITCHES_CPU_WIDE 3
#define AUX_TRUNCATED BIT(0)
#define PADDING_LIMIT 7
#define SPOOL_STEP MIB

/* The buffer was full at this offset, and nothing was traced until perf had emptied it. */
struct truncation {
    u64 offset;
    i32 cpu, tid;
};

void perf_trace_deinit(struct perf_trace *trace)
{
    vec_foreach (buffer, &trace->buffers)
        vec_deinit(&buffer->extents);
    table_deinit(&trace->buffers);
    vec_deinit(&trace->switches);
    vec_deinit(&trace->forks);
    vec_deinit(&trace->pokes);
    vec_deinit(&trace->truncations);
    if (trace->has_spool)
        close(trace->spool);
    error_destroy(trace->error);
    arena_deinit(&trace->arena);
}

void perf_trace_read_info(struct perf_trace *trace, struct cursor *body)
{
    cursor_u32(body); /* reserved */
    for (size_t i = 0; i < ARRAY_SIZE(trace->info) && (i <= INFO_PER_CPU || body->left); i++)
        trace->info[i] = cursor_u64(body);
    struct span filter = cursor_padded_text(body, MIN(trace->info[INFO_FILTER_SIZE], body->left));
    if (filter.size)
        trace->filter = arena_copy(&trace->arena, filter.bytes, filter.size);
}

static void spool_payload(struct perf_trace *trace, struct record_stream *stream,
                          struct pt_extent *extent)
{
    if (!trace->has_spool && !trace->error)
        trace->error = file_create_temporary(&trace->spool);
    trace->has_spool |= !trace->error;
    extent->fd = trace->spool;
    extent->file_offset = trace->spool_size;

    struct out bytes = {0};
    while (!trace->error) {
        record_stream_read_payload(stream, out_reset(&bytes), SPOOL_STEP);
        if (!bytes.size)
            break;
        int failure = write_all(trace->spool, bytes.bytes, bytes.size);
        trace->error = failure ? file_temporary_error(failure) : NULL;
        extent->size += bytes.size;
    }
    trace->spool_size += extent->size;
    out_deinit(&bytes);
}

/* perf pads each piece of AUX data. The offset of the next piece shows by how much. */
static void join_extents(struct pt_extent *last, struct pt_extent *next)
{
    u64 end = last->offset + last->size;
    if (next->offset > end)
        next->after = AFTER_LOSS;
    else if (end - next->offset <= PADDING_LIMIT && next->offset > last->offset)
        last->size = next->offset - last->offset;
    else
        next->offset = end;
}

void perf_trace_add_data(struct perf_trace *trace, struct record_stream *stream,
                         struct raw_record *record)
{
    struct cursor *body = &record->body;
    struct pt_extent extent = {0};
    struct trace_buffer_key key;
    cursor_u64(body); /* size */
    extent.offset = cursor_u64(body);
    extent.reference = cursor_u64(body);
    key.index = cursor_u32(body);
    i32 tid = (i32)cursor_u32(body);
    key.cpu = (i32)cursor_u32(body);
    key.thread = key.cpu == UNKNOWN_CPU ? tid : UNKNOWN_TASK;
    if (body->overrun)
        return;

    const struct source *source = stream->source;
    if (source == trace->lasting_source && source->seekable) {
        extent.fd = source->fd;
        extent.file_offset = source->base + record_stream_find_payload(stream, &extent.size);
    } else {
        spool_payload(trace, stream, &extent);
    }
    if (!extent.size)
        return;
    struct trace_buffer *buffer = table_entry(&trace->buffers, &key);
    buffer->tid = tid;
    if (buffer->extents.count && !trace->info[INFO_SNAPSHOT])
        join_extents(vec_last(&buffer->extents), &extent);
    vec_push(&buffer->extents, extent);
}

static void add_switch(struct perf_trace *trace, const struct trailer *when, unsigned kind, i32 pid,
                       i32 tid)
{
    if (when->cpu != UNKNOWN_CPU)
        vec_push(&trace->switches, {when->time, trace->switches.count, when->cpu, pid, tid, kind});
}

static struct span copy_bytes(struct perf_trace *trace, struct span bytes)
{
    return (struct span){arena_copy(&trace->arena, bytes.bytes, bytes.size), bytes.size};
}

static void read_poke(struct perf_trace *trace, struct cursor *body, u64 time)
{
    u64 addr = cursor_u64(body);
    u16 size_before = cursor_u16(body), size_after = cursor_u16(body);
    struct span before = cursor_bytes(body, size_before), after = cursor_bytes(body, size_after);
    if (!body->overrun)
        vec_push(&trace->pokes, {addr, time, copy_bytes(trace, before), copy_bytes(trace, after)});
}

static void read_truncation(struct perf_trace *trace, struct cursor *body,
                            const struct trailer *who)
{
    u64 offset = cursor_u64(body), size = cursor_u64(body);
    if (cursor_u64(body) & AUX_TRUNCATED)
        vec_push(&trace->truncations, {offset + size, who->cpu, who->tid});
}

static void read_next_thread(struct perf_trace *trace, struct cursor *body,
                             const struct trailer *when)
{
    i32 pid = (i32)cursor_u32(body), tid = (i32)cursor_u32(body);
    add_switch(trace, when, SWITCH_NEXT, pid, tid);
}

void perf_trace_add_record(struct perf_trace *trace, struct raw_record *record,
                           const struct trailer *trailer)
{
    struct cursor *body = &record->body;
    bool is_out = record->misc & MISC_SWITCH_OUT;
    switch (record->type) {
    case RECORD_TEXT_POKE:
        read_poke(trace, body, trailer->time);
        break;
    case RECORD_AUX:
        read_truncation(trace, body, trailer);
        break;
    case RECORD_ITRACE_START:
        read_next_thread(trace, body, trailer);
        break;
    /* A thread's own events end when it exits, so they miss its last switch out. */
    case RECORD_EXIT:
        if (trace->info[INFO_SWITCHES] != SWITCHES_CPU_WIDE)
            add_switch(trace, trailer, SWITCH_EXIT, trailer->pid, trailer->tid);
        break;
    default:
        add_switch(trace, trailer, is_out ? SWITCH_OUT : SWITCH_IN, trailer->pid, trailer->tid);
        if (record->type == RECORD_SWITCH_CPU_WIDE && is_out)
            read_next_thread(trace, body, trailer);
    }
}

void perf_trace_add_fork(struct perf_trace *trace, const struct perf_sideband *sideband)
{
    const struct perf_fork *fork = &sideband->fork;
    if (!fork->synthesized && sideband->stamp.time)
        vec_push(&trace->forks,
                 {sideband->stamp.time, fork->tid, fork->parent_tid, fork->pid == fork->tid});
}

/* Splits the extents wherever the kernel said that the buffer was full. */
static void mark_truncations(const struct perf_trace *trace, struct trace_buffer *buffer)
{
    pt_extents whole = buffer->extents, *parts = &buffer->extents;
    *parts = (pt_extents){0};
    size_t next = 0;
    vec_foreach (truncation, &trace->truncations) {
        if (buffer->key.cpu == UNKNOWN_CPU ? truncation->tid != buffer->tid
                                           : truncation->cpu != buffer->key.cpu)
            continue;
        while (next < whole.count && whole.items[next].offset < truncation->offset)
            vec_push(parts, whole.items[next++]);
        if (!parts->count)
            continue;
        struct pt_extent *head = vec_last(parts), tail = *head;
        head->size = MIN(head->size, truncation->offset - head->offset);
        tail.offset += head->size;
        tail.file_offset += head->size;
        tail.size -= head->size;
        tail.after = AFTER_LOSS;
        vec_push(parts, tail);
    }
    while (next < whole.count)
        vec_push(parts, whole.items[next++]);
    vec_deinit(&whole);
}

static void read_settings(struct perf_trace *trace, const struct perf_event *event)
{
    const u64 *info = trace->info, config = event->config;
    struct pt_rates *rates = &trace->settings.rates;
    if (info[INFO_HAS_TIME_ZERO] && info[INFO_TIME_SHIFT] < 64) {
        rates->zero = info[INFO_TIME_ZERO];
        rates->multiplier = info[INFO_TIME_MULTIPLIER];
        rates->shift = info[INFO_TIME_SHIFT];
    }
    u64 period_bits = info[INFO_MTC_PERIOD_BITS];
    if ((config & info[INFO_MTC_BIT]) && period_bits && (u32)info[INFO_TSC_PER_CRYSTAL]) {
        rates->mtc_shift = (config & period_bits) >> __builtin_ctzll(period_bits) & 0xf;
        rates->tsc_per_crystal = info[INFO_TSC_PER_CRYSTAL];
        rates->crystal_per_tsc = info[INFO_CRYSTAL_PER_TSC];
    }
    rates->nominal_ratio = info[INFO_NOMINAL_RATIO];
    rates->counts_cycles = config & info[INFO_CYC_BIT];
    trace->settings.compresses_returns = !(config & info[INFO_NO_RETURN_COMPRESSION_BIT]);
    trace->is_snapshot = info[INFO_SNAPSHOT];
    trace->has_kernel = !(event->flags & ATTR_EXCLUDE_KERNEL);
    if ((config & CONFIG_PASS_THROUGH) && !(config & CONFIG_BRANCHES))
        trace->refusal =
            "it was recorded with branch=0, so it has no branches; record without branch=0";
    else if (config & CONFIG_NO_TNT)
        trace->refusal =
            "it was recorded with notnt, so it has no conditional branches; record without notnt";
}

static void widen_span(struct perf_trace *trace, const pt_extents *extents)
{
    u64 first = pt_first_time(extents, &trace->settings.rates);
    if (!first)
        return;
    u64 last = pt_last_time(extents, &trace->settings.rates);
    trace->span.first = trace->span.first ? MIN(trace->span.first, first) : first;
    trace->span.last = MAX(trace->span.last, MAX(first, last));
}

static int compare_buffers(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct trace_buffer_key *x = a, *y = b;
    int order = COMPARE(x->index, y->index);
    order = order ? order : COMPARE(x->cpu, y->cpu);
    return order ? order : COMPARE(x->thread, y->thread);
}

struct error *perf_trace_finish(struct perf_trace *trace, const struct perf_events *events)
{
    struct perf_event traced = {0};
    vec_foreach (event, &events->list)
        traced = event->type == trace->info[INFO_PMU] ? *event : traced;
    read_settings(trace, &traced);

    vec_sort(&trace->buffers, compare_buffers,
             NULL); /* after this, lookups by key no longer work */
    vec_sort(&trace->truncations, compare_leading_u64, NULL);
    vec_foreach (buffer, &trace->buffers) {
        int failure = trace->is_snapshot && !trace->error ? pt_join_snapshots(&buffer->extents) : 0;
        if (failure)
            trace->error = error_from_errno(trace->lasting_source->name, "read it", failure);
        if (!trace->is_snapshot)
            mark_truncations(trace, buffer);
        widen_span(trace, &buffer->extents);
    }
    struct error *error = trace->error;
    trace->error = NULL;
    return error;
}

/* Only a snapshot, or a later file of `perf record --switch-output`, begins in mid-stream. */
void perf_trace_check_starts(const struct perf_trace *trace, struct corruption_log *corruption)
{
    vec_foreach (buffer, &trace->buffers) {
        bool is_whole = !trace->is_snapshot && !buffer->extents.items->offset;
        u64 skipped = is_whole ? pt_bytes_before_first_psb(&buffer->extents) : 0;
        if (!skipped)
            continue;
        char *name = trace_buffer_name(buffer);
        char *cause = mem_printf("the trace is corrupt at the start of the buffer of %s", name);
        corruption_log_add(corruption, (struct corruption){trace->lasting_source->name, cause,
                                                           .skipped = skipped});
        free(cause);
        free(name);
    }
}

char *trace_buffer_name(const struct trace_buffer *buffer)
{
    return buffer->key.cpu == UNKNOWN_CPU ? mem_printf("thread %" PRId32, buffer->tid)
                                          : mem_printf("CPU %" PRId32, buffer->key.cpu);
}
