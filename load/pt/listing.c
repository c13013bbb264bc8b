#include "load/pt/listing.h"

#include "base/io/file.h"
#include "symbolize/naming.h"

/* A block at one address, which its instructions' text depends on. */
struct listed_block {
    struct listed_block_key {
        const struct pt_block *block;
        uintptr_t runtime_addr;
    } key;
    const char *function;
    const char **instructions;
};

static bool list_chunk(const struct pt_chunk *chunk, const char *buffer,
                       const struct trace_sink *sink, struct cause_total *corruption)
{
    const u8 *start = (const u8 *)chunk->bytes.bytes;
    struct pt_reader reader = {.at = start, .end = start + chunk->own_size};
    struct out text = {0};
    bool goes_on = true;
    while (goes_on && reader.at < reader.end) {
        const u8 *at = reader.at;
        struct pt_packet packet = pt_read_packet(&reader);
        pt_write_packet(out_reset(&text), packet);
        if (packet.kind == PT_PSB)
            out_printf(&text, " %s", buffer);
        if (packet.kind <= PT_CUT) {
            pt_skip_to_psb(&reader);
            out_printf(&text, " %zu bytes", (size_t)(reader.at - at));
        }
        if (packet.kind == PT_BAD) {
            corruption->first_offset =
                corruption->count++ ? corruption->first_offset : chunk->offset + (at - start);
            corruption->bytes += reader.at - at;
        }
        goes_on = sink->packet(sink->context, chunk->offset + (at - start), out_string(&text));
    }
    out_deinit(&text);
    return goes_on;
}

int list_packets(const struct perf_trace *trace, const struct trace_sink *sink,
                 struct cause_total *corruption)
{
    struct pt_chunk chunk = {0};
    int failure = 0;
    bool goes_on = true;
    for (u32 i = 0; goes_on && !failure && i < trace->buffers.count; i++) {
        char *name = trace_buffer_name(&trace->buffers.items[i]);
        struct pt_chunker chunker;
        pt_chunker_init(&chunker, &trace->buffers.items[i].extents, &trace->settings.rates);
        corruption->first_buffer = corruption->count ? corruption->first_buffer : i;
        while (goes_on && chunker.has_next) {
            pt_chunker_next(&chunker, &chunk);
            goes_on = list_chunk(&chunk, name, sink, corruption);
        }
        failure = chunker.failure;
        pt_chunker_deinit(&chunker);
        free(name);
    }
    out_deinit(&chunk.bytes);
    return failure;
}

static const char *function_at(struct trace_listing *self, const struct pt_block *block)
{
    if (!block)
        return UNKNOWN_NAME;
    struct object *object = block->code->place.owner;
    struct address_lookup place = {.offset = block->code->place.offset,
                                   .jit_load = place_jit_load(&block->code->place)};
    object_name_addresses(object, naming_options_from(object->env->options), &place, 1);
    const char *name = place.frames[0].name.shown;
    if (name || object->path[0] == '[')
        return name ? name : object->path;
    return arena_printf(&self->arena, "[%s]", path_base(object->path));
}

static const char **disassemble(struct trace_listing *self, const struct pt_block *block,
                                u64 runtime_addr)
{
    const char **texts = arena_alloc(&self->arena, block->count * sizeof *texts);
    struct pt_code code = {0};
    self->world->read(self->world->context, &block->code->place, &code);
    enum x86_width width = block->code->width ? block->code->width : code.width;
    struct cursor bytes = cursor_over(code.bytes, false);
    for (size_t i = 0; i < block->count; runtime_addr += block->code->lengths[i++]) {
        char text[X86_TEXT_SIZE];
        bool is_known = x86_disassemble(cursor_bytes(&bytes, block->code->lengths[i]), width,
                                        runtime_addr, text);
        texts[i] = arena_strdup(&self->arena, is_known ? text : "(unknown)");
    }
    return texts;
}

static const struct listed_block *listed(struct trace_listing *self, const struct pt_step *step)
{
    struct listed_block *entry =
        table_entry(&self->blocks, &(struct listed_block_key){step->first, step->runtime_addr});
    if (!entry->function) {
        entry->function = function_at(self, step->first);
        if (step->first && self->options->sink->instruction)
            entry->instructions = disassemble(self, step->first, step->runtime_addr);
    }
    return entry;
}

static bool list_step(struct trace_listing *self, const struct traced_thread *thread,
                      const struct pt_step *step, unsigned arrival)
{
    const struct trace_sink *sink = self->options->sink;
    struct trace_line line = {thread->time, step->runtime_addr, thread->scene.tid,
                              .depth = thread->stack.frames.count};
    if (sink->call && (arrival & ARRIVAL_ENTERS)) {
        line.function = listed(self, step)->function;
        return sink->call(sink->context, &line);
    }
    if (!sink->instruction || step->kind != STEP_CODE)
        return true;

    const struct listed_block *block = listed(self, step);
    line.function = block->function;
    for (size_t i = 0; i < step->first->count;
         line.runtime_addr += step->first->code->lengths[i++]) {
        line.instruction = block->instructions[i];
        if (!sink->instruction(sink->context, &line))
            return false;
    }
    return true;
}

static bool keeps(const struct trace_listing *self, const struct pt_scene *scene)
{
    const struct filter *filter = &self->options->filter;
    const struct interner *comms = &self->symbolizer->tasks.comms;
    if (!filter_has_labels(filter))
        return true;
    raw_label_list labels = {0};
    if (scene->comm != NO_ID)
        vec_push(&labels, {.key = COMM_KEY, .text = interned(comms, scene->comm)});
    raw_labels_add_id(&labels, PID_KEY, scene->pid);
    raw_labels_add_id(&labels, TID_KEY, scene->tid);
    raw_labels_add_id(&labels, CPU_KEY, scene->cpu);
    bool is_kept = filter_keeps(filter, &labels);
    vec_deinit(&labels);
    return is_kept;
}

static u32 follow(void *context, struct traced_thread *thread, const struct pt_step *first,
                  const struct pt_step *end)
{
    struct trace_listing *self = context;
    bool is_kept = keeps(self, &thread->scene);
    u32 ambiguous = 0;
    for (const struct pt_step *step = first; step < end; step++) {
        unsigned arrival = call_stack_arrive(&thread->stack, step->first, step->runtime_addr);
        ambiguous += (arrival & ARRIVAL_AMBIGUOUS) != 0;
        self->instructions += step->instructions;
        if (is_kept && time_window_has(self->window, thread->time) &&
            !list_step(self, thread, step, arrival))
            return NO_ID;
        thread->time += step->nanoseconds;
        if (step->kind == STEP_CODE)
            call_stack_leave(&thread->stack, step);
    }
    return ambiguous;
}

static void ignore(void *context, struct traced_thread *thread)
{
    (void)context, (void)thread;
}

void trace_listing_init(struct trace_listing *self, const struct load_options *options,
                        const struct trace_world *world, struct time_window window)
{
    *self = (struct trace_listing){
        .sink_set = {self, ignore, follow, ignore},
        .options = options,
        .world = &world->answers,
        .symbolizer = world->symbolizer,
        .window = window,
    };
}

void trace_listing_deinit(struct trace_listing *self)
{
    table_deinit(&self->blocks);
    arena_deinit(&self->arena);
}
