#include "load/pt/listing.h"

#include "base/io/file.h"
#include "profile/names/simple_name.h"
#include "symbolize/naming.h"

/* The text of a block. It is kept for each runtime address, since branch targets depend on that. */
struct listed_block {
    struct listed_block_key {
        const struct pt_block *block;
        uintptr_t runtime_addr;
    } key;
    const char *function;
    const char **instructions;
};

/* The filter's answer for a thread, with the labels that it was given for. */
struct listed_thread {
    struct thread_labels {
        i32 pid, tid, cpu;
        u32 comm;
    } labels;
    bool is_kept;
};

static bool list_chunk(const struct pt_chunk *chunk, const char *buffer,
                       const struct trace_sink *sink, struct gap_total *corruption)
{
    const u8 *start = (const u8 *)chunk->bytes.bytes;
    struct pt_reader reader;
    pt_reader_init(&reader, (struct span){start, chunk->own_size});
    struct out text = {0};
    bool goes_on = true;
    while (goes_on && reader.at < reader.end) {
        const u8 *at = reader.at;
        struct pt_packet packet = pt_read_packet(&reader);
        pt_write_packet(out_reset(&text), packet);
        if (packet.kind == PT_PSB)
            out_printf(&text, " %s", buffer);
        if (packet.kind <= PT_INCOMPLETE) {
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
                 struct gap_total *corruption)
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
    struct object *object = block->code->address.object;
    struct address_lookup lookup = {.offset = block->code->address.offset,
                                    .jit_load = jit_load_of(&block->code->address)};
    object_name_addresses(object, naming_options_from(object->env->options), &lookup, 1, NULL);
    const char *name = lookup.frames[0].name.shown;
    if (name && !lookup.cause && self->options->lists_simple_names)
        return simplify_name(name, &self->arena).name;
    if (name || object->path[0] == '[')
        return name ? name : object->path;
    return arena_printf(&self->arena, "[%s]", path_base(object->path));
}

static const char **disassemble(struct trace_listing *self, const struct pt_block *block,
                                u64 runtime_addr)
{
    const char **texts = arena_alloc(&self->arena, block->count * sizeof *texts);
    struct pt_code code = {0};
    self->image->read(self->image->context, &block->code->address, &code);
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
    struct trace_line line = {thread->time, step->runtime_addr, thread->exec_context.tid,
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

static bool passes_filter(const struct trace_listing *self, const struct thread_labels *thread)
{
    const struct filter *filter = &self->options->filter;
    const struct interner *comms = &self->symbolizer->tasks.comms;
    if (!filter_has_labels(filter))
        return true;
    raw_label_list labels = {0};
    if (thread->comm != NO_ID)
        vec_push(&labels, {.key = COMM_KEY, .text = interned(comms, thread->comm)});
    raw_labels_add_id(&labels, PID_KEY, thread->pid);
    raw_labels_add_id(&labels, TID_KEY, thread->tid);
    raw_labels_add_id(&labels, CPU_KEY, thread->cpu);
    bool is_kept = filter_keeps(filter, &labels);
    vec_deinit(&labels);
    return is_kept;
}

static void enter_context(void *context, struct traced_thread *thread)
{
    const struct pt_exec_context *now = &thread->exec_context;
    struct thread_labels labels = {now->pid, now->tid, now->cpu, now->comm};
    struct listed_thread *known = thread->consumer_data;
    if (!known)
        thread->consumer_data = known = NEW(struct listed_thread);
    else if (memcmp(&known->labels, &labels, sizeof labels) == 0)
        return;
    *known = (struct listed_thread){labels, passes_filter(context, &labels)};
}

static u32 consume_steps(void *context, struct traced_thread *thread, const struct pt_step *first,
                         const struct pt_step *end)
{
    struct trace_listing *self = context;
    bool is_kept = ((const struct listed_thread *)thread->consumer_data)->is_kept;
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

static void end_thread(void *context, struct traced_thread *thread)
{
    (void)context;
    free(thread->consumer_data);
    thread->consumer_data = NULL;
}

void trace_listing_init(struct trace_listing *self, const struct load_options *options,
                        const struct trace_image *image, struct time_window window)
{
    *self = (struct trace_listing){
        .consumer = {self, enter_context, consume_steps, .end_thread = end_thread},
        .options = options,
        .image = &image->callbacks,
        .symbolizer = image->symbolizer,
        .window = window,
    };
}

void trace_listing_deinit(struct trace_listing *self)
{
    table_deinit(&self->blocks);
    arena_deinit(&self->arena);
}
