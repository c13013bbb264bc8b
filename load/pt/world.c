#include "load/pt/world.h"

#include "base/text.h"
#include "symbolize/code.h"
#include "symbolize/functions.h"
#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"

/* The kernel is on the next thread's stack by the time that it gets here. */
#define SWITCH_FUNCTION "__switch_to"
#define SCHEDULER_FUNCTION "__schedule"

/* Code is decoded only once, so what has been read of a large program need not stay in memory. */
#define READS_PER_RELEASE 512

static void look(void *context, struct pt_scene *scene, enum pt_cue cue, u64 time)
{
    const struct trace_world *self = context;
    const struct stay *stays = self->stays.list.items;
    if (cue == CUE_TIME) {
        u32 stay = stays_find(&self->stays, scene->buffer, time);
        scene->arrived = (stay == scene->stay && scene->arrived) || time >= stays[stay].arrived_at;
        scene->stay = stay;
    } else if (cue == CUE_SWITCH) {
        /* The records of a switch are made on either side of it, so the time can be ahead. */
        bool is_due = scene->arrived || time >= stays[scene->stay].arrived_at;
        scene->stay += is_due && scene->stay < self->stays.of_buffer[scene->buffer].last;
        scene->arrived = true;
    }

    const struct stay *stay = &stays[scene->stay];
    const struct tasks *tasks = &self->symbolizer->tasks;
    bool is_last = scene->stay == self->stays.of_buffer[scene->buffer].last;
    struct approximate_view approximate =
        tasks_approximate_view(tasks, stay->pid, stay->tid, MAX(time, stay->since));
    scene->pid = approximate.pid;
    scene->tid = stay->tid;
    scene->cpu = self->trace->buffers.items[scene->buffer].key.cpu;
    /* A thread mostly takes its name as it starts, so without times its last is the best. */
    scene->comm = self->trace->span.first
                      ? approximate.view.comm
                      : tasks_approximate_view(tasks, stay->pid, stay->tid,
                                               approximate.map_generation_ends_at - 1)
                            .view.comm;
    scene->user_space = approximate.view.user_space_id;
    scene->kernel_space = approximate.view.kernel_space_id;
    scene->since = stay->since;
    scene->until = is_last ? UINT64_MAX : stay->until;
    scene->changes_at = MIN(approximate.comm_changes_at, approximate.map_generation_ends_at);
    scene->replaced_at =
        approximate.replaced_at < scene->until ? approximate.replaced_at : UINT64_MAX;
    scene->sees_switches = self->sees_switches;
}

static bool place(void *context, const struct pt_scene *scene, u64 addr, u64 time, u64 tsc,
                  struct pt_place *place)
{
    const struct trace_world *self = context;
    const struct symbolizer *symbolizer = self->symbolizer;
    const struct address_spaces *spaces = &symbolizer->tasks.spaces;
    const struct mapping *mapping = address_space_find(spaces, scene->user_space, addr);
    mapping = mapping ? mapping : address_space_find(spaces, scene->kernel_space, addr);
    bool is_kernels = addr >> 63 || (symbolizer->kernel_start && addr >= symbolizer->kernel_start);
    if (!mapping && !is_kernels)
        return false;

    struct object *object = mapping ? mapping->owner : symbolizer->kernel;
    *place = (struct pt_place){
        .owner = object,
        .offset = mapping ? addr - mapping->start + mapping->file_offset : addr - object->bias,
    };
    bool is_passing = false;
    if (object->jit)
        place->version = jit_code_load_in_trace(object->jit, addr, tsc, &is_passing);
    else if (object_is_in_kernel(object))
        is_passing = (place->version = patches_version(&self->patches, addr, time));
    place->is_passing = is_passing;
    return true;
}

static bool is_filtered_out(const struct trace_world *self, const struct object *object, u64 offset)
{
    bool in_kernel = object_is_in_kernel(object);
    vec_foreach (range, &self->ranges) {
        if (text_equal(range->path, in_kernel ? "" : object->path) &&
            (in_kernel ? object->bias : 0) + offset - range->start < range->size)
            return false;
    }
    return self->ranges.count;
}

struct inline_run trace_world_namesake(const struct trace_world *self, struct object *object,
                                       u64 offset, u64 symbol_offset)
{
    if (self->grain != GRAIN_INSTRUCTIONS && !object_uses_dwarf(object))
        return (struct inline_run){symbol_offset, UINT64_MAX};
    return self->grain == GRAIN_FUNCTIONS ? object_inline_run(object, offset)
                                          : (struct inline_run){0};
}

static void describe(const struct trace_world *self, const struct pt_place *place,
                     struct pt_code *code)
{
    struct object *object = place->owner;
    struct function_part part = object_function_at(object, place->offset, place_jit_load(place));
    const char *kernel_name = object->kind == OBJECT_KERNEL && part.symbol ? part.symbol : "";
    struct inline_run alike =
        trace_world_namesake(self, object, place->offset, part.canonical_offset);
    code->reach = part.valid_size;
    code->symbol_offset = part.canonical_offset;
    code->label_offset = alike.canonical_offset;
    code->label_reach = alike.valid_size;
    code->role = (struct pt_role){
        .function = part.identity,
        .starts_function = part.starts_here && !part.is_secondary_part,
        .starts_symbol = part.starts_here,
        .is_offshoot = part.is_secondary_part,
        .starts_program = part.starts_program,
        .in_kernel = object_is_in_kernel(object),
        .is_scheduler = text_equal(kernel_name, SCHEDULER_FUNCTION),
        .is_filtered_out = is_filtered_out(self, object, place->offset),
        .switches_threads = part.starts_here && text_equal(kernel_name, SWITCH_FUNCTION),
    };
}

static void read_code(void *context, const struct pt_place *place, struct pt_code *code)
{
    struct trace_world *self = context;
    struct object *object = place->owner;
    if (++self->reads % READS_PER_RELEASE == 0)
        object_release_code(object);
    struct object_code found = object_code_at(object, place->offset, place_jit_load(place));
    code->bytes = found.bytes;
    code->cause = found.cause;
    code->symbol_offset = place->offset;
    code->width = object_code_width(&found);
    if (!found.cause || place->version)
        describe(self, place, code);
    if (object_is_in_kernel(object))
        patches_apply(&self->patches, place->version, object->bias + place->offset, code);
    if (code->cause && code->cause != CAUSE_CODE_MISMATCH) {
        pthread_mutex_lock(&self->lock);
        table_entry(&self->missing, &(struct missing_key){object})->cause = code->cause;
        pthread_mutex_unlock(&self->lock);
    }
}

/*
 * Reads "filter 0x1130/0x40@/bin/app filter 0xffffffff81000000/0x200". Other kinds of filter only
 * stop the trace.
 */
static void read_ranges(struct trace_world *self, const char *text)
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

void trace_world_init(struct trace_world *self, struct perf_trace *trace,
                      struct symbolizer *symbolizer, enum trace_grain grain)
{
    *self = (struct trace_world){
        .answers = {self, look, place, read_code},
        .symbolizer = symbolizer,
        .trace = trace,
        .grain = grain,
        .sees_switches = trace->has_kernel && knows_switch_function(symbolizer),
    };
    pthread_mutex_init(&self->lock, NULL);
    stays_init(&self->stays, trace);
    patches_init(&self->patches, trace);
    read_ranges(self, trace->filter);
}

void trace_world_deinit(struct trace_world *self)
{
    stays_deinit(&self->stays);
    vec_deinit(&self->ranges);
    table_deinit(&self->missing);
    arena_deinit(&self->arena);
    pthread_mutex_destroy(&self->lock);
}
