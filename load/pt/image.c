#include "load/pt/image.h"

#include "base/text.h"
#include "symbolize/code.h"
#include "symbolize/functions.h"
#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"

/* When the kernel enters this function, it is already on the next thread's stack. */
#define SWITCH_FUNCTION "__switch_to"
#define SCHEDULER_FUNCTION "__schedule"

/* Code is decoded only once, so the pages of a large binary can be released after they are read. */
#define READS_PER_RELEASE 512

static void update_context(void *context, struct pt_exec_context *exec_context,
                           enum pt_context_lookup lookup, u64 time)
{
    const struct trace_image *self = context;
    const struct timeslice *timeslices = self->timeslices.list.items;
    if (lookup == LOOKUP_BY_TIME) {
        u32 timeslice = timeslices_find(&self->timeslices, exec_context->buffer, time);
        exec_context->is_switched_in =
            (timeslice == exec_context->timeslice && exec_context->is_switched_in) ||
            time >= timeslices[timeslice].switched_in_at;
        exec_context->timeslice = timeslice;
    } else if (lookup == LOOKUP_AFTER_SWITCH) {
        /*
         * A switch is recorded both before and after it happens, so a lookup by time may have moved
         * to the next timeslice already.
         */
        bool is_due = exec_context->is_switched_in ||
                      time >= timeslices[exec_context->timeslice].switched_in_at;
        exec_context->timeslice +=
            is_due &&
            exec_context->timeslice < self->timeslices.of_buffer[exec_context->buffer].last;
        exec_context->is_switched_in = true;
    }

    const struct timeslice *timeslice = &timeslices[exec_context->timeslice];
    const struct tasks *tasks = &self->symbolizer->tasks;
    bool is_last = exec_context->timeslice == self->timeslices.of_buffer[exec_context->buffer].last;
    struct approximate_view approximate =
        tasks_approximate_view(tasks, timeslice->pid, timeslice->tid, MAX(time, timeslice->since));
    exec_context->pid = approximate.pid;
    exec_context->tid = timeslice->tid;
    exec_context->cpu = self->trace->buffers.items[exec_context->buffer].key.cpu;
    /*
     * Without times, use the thread's last comm, since a thread usually sets its name as it starts.
     */
    exec_context->comm = self->trace->span.first
                             ? approximate.view.comm
                             : tasks_approximate_view(tasks, timeslice->pid, timeslice->tid,
                                                      approximate.map_generation_ends_at - 1)
                                   .view.comm;
    exec_context->user_space = approximate.view.user_space_id;
    exec_context->kernel_space = approximate.view.kernel_space_id;
    exec_context->since = timeslice->since;
    exec_context->until = is_last ? UINT64_MAX : timeslice->until;
    exec_context->changes_at = MIN(approximate.comm_changes_at, approximate.map_generation_ends_at);
    exec_context->replaced_at =
        approximate.replaced_at < exec_context->until ? approximate.replaced_at : UINT64_MAX;
    exec_context->has_switch_code = self->has_switch_code;
}

static bool resolve_address(void *context, const struct pt_exec_context *exec_context, u64 addr,
                            u64 time, u64 tsc, struct pt_code_address *address)
{
    const struct trace_image *self = context;
    const struct symbolizer *symbolizer = self->symbolizer;
    const struct address_spaces *spaces = &symbolizer->tasks.spaces;
    const struct mapping *mapping = address_space_find(spaces, exec_context->user_space, addr);
    mapping = mapping ? mapping : address_space_find(spaces, exec_context->kernel_space, addr);
    bool is_kernels = addr >> 63 || (symbolizer->kernel_start && addr >= symbolizer->kernel_start);
    if (!mapping && !is_kernels)
        return false;

    struct object *object = mapping ? mapping->owner : symbolizer->kernel;
    *address = (struct pt_code_address){
        .object = object,
        .offset = mapping ? addr - mapping->start + mapping->file_offset : addr - object->bias,
    };
    bool is_transient = false;
    if (object->jit)
        address->version = jit_code_load_in_trace(object->jit, addr, tsc, &is_transient);
    else if (object_is_in_kernel(object))
        is_transient = (address->version = patches_version(&self->patches, addr, time));
    address->is_transient = is_transient;
    return true;
}

static bool is_filtered_out(const struct trace_image *self, const struct object *object, u64 offset)
{
    bool in_kernel = object_is_in_kernel(object);
    vec_foreach (range, &self->ranges) {
        if (text_equal(range->path, in_kernel ? "" : object->path) &&
            (in_kernel ? object->bias : 0) + offset - range->start < range->size)
            return false;
    }
    return self->ranges.count;
}

struct inline_run trace_image_canonical_run(const struct trace_image *self, struct object *object,
                                            u64 offset, u64 symbol_offset)
{
    if (self->granularity != BY_INSTRUCTION && !object_uses_dwarf(object))
        return (struct inline_run){symbol_offset, UINT64_MAX};
    return self->granularity == BY_FUNCTION ? object_inline_run(object, offset)
                                            : (struct inline_run){0};
}

static void describe_code(const struct trace_image *self, const struct pt_code_address *address,
                          struct pt_code *code)
{
    struct object *object = address->object;
    struct function_part part = object_function_at(object, address->offset, jit_load_of(address));
    const char *kernel_name = object->kind == OBJECT_KERNEL && part.symbol ? part.symbol : "";
    struct inline_run run =
        trace_image_canonical_run(self, object, address->offset, part.canonical_offset);
    code->valid_size = part.valid_size;
    code->symbol_offset = part.canonical_offset;
    code->group_offset = run.canonical_offset;
    code->group_valid_size = run.valid_size;
    code->info = (struct pt_code_info){
        .function = part.identity,
        .starts_function = part.starts_here && !part.is_secondary_part,
        .starts_symbol = part.starts_here,
        .is_secondary_part = part.is_secondary_part,
        .starts_program = part.starts_program,
        .in_kernel = object_is_in_kernel(object),
        .is_scheduler = text_equal(kernel_name, SCHEDULER_FUNCTION),
        .is_filtered_out = is_filtered_out(self, object, address->offset),
        .switches_threads = part.starts_here && text_equal(kernel_name, SWITCH_FUNCTION),
    };
}

static void read_code(void *context, const struct pt_code_address *address, struct pt_code *code)
{
    struct trace_image *self = context;
    struct object *object = address->object;
    if (++self->reads % READS_PER_RELEASE == 0)
        object_release_code(object);
    struct object_code found = object_code_at(object, address->offset, jit_load_of(address));
    code->bytes = found.bytes;
    code->cause = found.cause;
    code->symbol_offset = address->offset;
    code->width = object_code_width(&found);
    if (!found.cause || address->version)
        describe_code(self, address, code);
    if (object_is_in_kernel(object))
        patches_apply(&self->patches, address->version, object->bias + address->offset, code);
    if (code->cause && code->cause != CAUSE_CODE_MISMATCH) {
        pthread_mutex_lock(&self->lock);
        table_entry(&self->missing, &(struct missing_key){object})->cause = code->cause;
        pthread_mutex_unlock(&self->lock);
    }
}

/*
 * Parses text such as "filter 0x1130/0x40@/bin/app filter 0xffffffff81000000/0x200". Other kinds of
 * filter only stop the trace, and are ignored.
 */
static void read_ranges(struct trace_image *self, const char *text)
{
    while (text && (text = strstr(text, "filter "))) {
        char *end;
        struct traced_range range = {strtoull(text + strlen("filter "), &end, 0), 0, ""};
        if (*end == '/')
            range.size = strtoull(end + 1, &end, 0);
        if (*end == '@')
            range.path = arena_copy(&self->arena, end + 1, strcspn(end + 1, " ,"));
        vec_push(&self->ranges, range);
        text = end;
    }
}

static bool knows_switch_function(struct symbolizer *symbolizer)
{
    struct object *kernel = symbolizer->kernel;
    if (!kernel->reference_symbol || object_code_at(kernel, 0, 0).cause)
        return false;
    object_read_symbols(kernel);
    return kernel->symbols.kernel && symtab_named(kernel->symbols.kernel, SWITCH_FUNCTION);
}

void trace_image_init(struct trace_image *self, struct perf_trace *trace,
                      struct symbolizer *symbolizer, enum trace_granularity granularity)
{
    *self = (struct trace_image){
        .callbacks = {self, update_context, resolve_address, read_code},
        .symbolizer = symbolizer,
        .trace = trace,
        .granularity = granularity,
        .has_switch_code = trace->has_kernel && knows_switch_function(symbolizer),
    };
    pthread_mutex_init(&self->lock, NULL);
    timeslices_init(&self->timeslices, trace);
    patches_init(&self->patches, trace);
    read_ranges(self, trace->filter);
}

void trace_image_deinit(struct trace_image *self)
{
    timeslices_deinit(&self->timeslices);
    vec_deinit(&self->ranges);
    table_deinit(&self->missing);
    arena_deinit(&self->arena);
    pthread_mutex_destroy(&self->lock);
}
