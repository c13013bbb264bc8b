#include "parser/perf_script/counter.h"

#include "parser/perfdata/format.h"

#include <stdio.h>

#define KERNEL_ADDRESSES UINT64_C(0xff00000000000000)
#define MICROSECOND 1000

void script_counter_init(struct script_counter *self, struct perf_script *script,
                         const struct perf_script_options *options)
{
    *script = (struct perf_script){0};
    *self = (struct script_counter){.script = script, .options = options};
    intern(&script->names, "");
    vec_reserve(&self->stack, 1);
}

void script_counter_deinit(struct script_counter *self)
{
    vec_deinit(&self->stack);
}

static u32 intern_counted(struct script_counter *self, struct interner *interner, const void *bytes,
                          size_t size)
{
    size_t known = interner->entries.count;
    u32 id = intern_bytes(interner, bytes, size);
    self->interned_size += id == known ? size + sizeof(struct span) : 0;
    return id;
}

u32 script_counter_name(struct script_counter *self, struct slice name)
{
    return intern_counted(self, &self->script->names, name.start, slice_size(name));
}

static u32 intern_frame(struct script_counter *self, const struct script_frame *frame)
{
    u32 id = table_intern(&self->script->frames, frame);
    if (id > NO_ID / 2)
        out_of_memory();
    return id;
}

struct line_meaning script_counter_frame(struct script_counter *self, const struct frame_line *line)
{
    struct script_frame frame = {.address = self->options->keeps_addresses ? line->address : 0,
                                 .symbol = script_counter_name(self, line->symbol),
                                 .object = script_counter_name(self, line->object),
                                 .has_kernel_address = line->address >= KERNEL_ADDRESSES};
    return (struct line_meaning){.address = line->address,
                                 .frame = intern_frame(self, &frame),
                                 .is_inlined = line->is_inlined};
}

struct line_meaning script_counter_source(struct script_counter *self,
                                          const struct source_line *line)
{
    struct line_meaning meaning = {.frame = NO_ID, .is_inlined = line->is_inlined};
    if (self->options->keeps_lines) {
        meaning.file = script_counter_name(self, line->file);
        meaning.line = line->line;
    }
    return meaning;
}

void script_counter_add_source(struct script_counter *self, const struct line_meaning *source)
{
    self->last_is_inlined |= source->is_inlined;
    if (!source->line)
        return;
    u32 *entry = vec_last(&self->stack);
    struct script_frame frame = self->script->frames.items[*entry / 2];
    frame.file = source->file;
    frame.line = source->line;
    *entry = intern_frame(self, &frame) * 2;
}

/* Most samples have the names of the one before. */
static void update_name(struct script_counter *self, u32 *id, struct slice name)
{
    struct span last = self->script->names.entries.items[*id];
    if (last.size != slice_size(name) || memcmp(last.bytes, name.start, last.size) != 0)
        *id = script_counter_name(self, name);
}

void script_counter_start(struct script_counter *self, const struct sample_line *sample)
{
    self->sample = *sample;
    self->has_comms |= slice_size(sample->comm) > 0;
    char unknown[sizeof ":-2147483648"];
    struct slice comm = sample->comm;
    if (!self->has_comms && (sample->fields & FIELD_TID)) { /* as perf names an unknown thread */
        int size = snprintf(unknown, sizeof unknown, ":%" PRId32, sample->tid);
        comm = (struct slice){unknown, unknown + size};
    }
    update_name(self, &self->comm, comm);
    update_name(self, &self->event, sample->event);
    self->stack.count = 0;
    self->last_is_inlined = false;
}

static u32 intern_origin(struct script_counter *self, bool has_call_graph)
{
    struct perf_script *script = self->script;
    const struct sample_line *sample = &self->sample;
    struct script_event_key event = {self->event, (sample->fields & FIELD_PERIOD) != 0};
    struct script_origin origin = {.event = table_intern(&script->events, &event),
                                   .comm = self->comm,
                                   .pid = self->options->keeps_ids ? sample->pid : -1,
                                   .tid = self->options->keeps_ids ? sample->tid : -1,
                                   .cpu = self->options->keeps_cpus ? sample->cpu : -1};
    script->events.items[origin.event].has_call_graphs |= has_call_graph;
    script->has_pids |= sample->pid >= 0;
    script->has_tids |= sample->tid >= 0;
    script->has_cpus |= sample->cpu >= 0;
    return table_intern(&script->origins, &origin);
}

/* Returns the sample's time, with that of an off-CPU total as it was before perf rounded it. */
static u64 note_time(struct perf_script *script, const struct sample_line *sample)
{
    if (!(sample->fields & FIELD_TIME))
        return 0;
    script->timed_count++;
    if (sample->time > OFF_CPU_TIME - MICROSECOND) {
        script->off_cpu_count++;
        return MAX(sample->time, OFF_CPU_TIME);
    }
    bool is_first = script->timed_count == 1 + script->off_cpu_count;
    script->first_time = is_first ? sample->time : MIN(script->first_time, sample->time);
    script->last_time = MAX(script->last_time, sample->time);
    return sample->time;
}

void script_counter_finish(struct script_counter *self, bool has_call_graph)
{
    struct perf_script *script = self->script;
    struct script_row_key key = {.origin = intern_origin(self, has_call_graph),
                                 .stack =
                                     intern_counted(self, &script->stacks, self->stack.items,
                                                    self->stack.count * sizeof *self->stack.items)};
    u64 time = note_time(script, &self->sample);
    script->sample_count++;
    if (self->options->keeps_each_sample) {
        vec_push(&script->samples, {key, time, self->sample.period});
        return;
    }
    struct script_row *row = table_entry(&script->rows, &key);
    row->samples++;
    row->period = add_saturating(row->period, self->sample.period);
}

u64 script_counter_size(const struct script_counter *self)
{
    const struct perf_script *script = self->script;
    return self->interned_size + self->stack.count * sizeof(u32) +
           script->frames.count * sizeof(struct script_frame) +
           script->origins.count * sizeof(struct script_origin) +
           script->rows.count * sizeof(struct script_row) +
           script->samples.count * sizeof(struct script_sample);
}
