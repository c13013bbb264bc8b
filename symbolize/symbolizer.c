#include "symbolize/symbolizer.h"

#include "base/file.h"
#include "base/text.h"
#include "symbolize/debuginfod.h"
#include "symbolize/jit.h"
#include "symbolize/kernel.h"
#include "symbolize/search_index.h"

#define VDSO_PATH "[vdso]"
#define VDSO_32_PATH "[vdso32]"
#define SYSCALL_TRAMPOLINE "__entry_SYSCALL_64_trampoline"

struct path_facts {
    struct build_id listed_id;
    struct object *newest;
};

struct object_entry {
    struct object_key {
        u32 path, kind;
        struct build_id build_id;
        struct file_identity identity;
        u64 instance; /* tells apart objects that exist at one address, or in one process, only */
    } key;
    struct object *object;
};

static struct object *new_object(struct symbolizer *self, enum object_kind kind, const char *path)
{
    struct object *object = NEW(struct object);
    object->symbolizer = self;
    object->number = self->objects.count;
    object->kind = kind;
    object->path = path;
    object->first_offset = UINT64_MAX;
    pthread_mutex_init(&object->lock, NULL);
    vec_push(&self->objects, object);
    return object;
}

struct symbolizer *symbolizer_create(const struct symbol_options *options)
{
    elf_version(EV_CURRENT);
    struct symbolizer *self = NEW(struct symbolizer);
    self->options = options;
    uname(&self->host);
    tasks_init(&self->tasks);
    self->kernel = new_object(self, OBJECT_KERNEL, KERNEL_PATH);
    self->guest_kernel = new_object(self, OBJECT_GUEST, "[guest.kernel]");
    self->guest_user = new_object(self, OBJECT_GUEST, "[guest.user]");
    self->kernel_symbols = kernel_symbols_create(options->cache);
    self->search_index =
        options->cache ? cache_search_index(options->cache) : search_index_create();
    self->debuginfod = debuginfod_create();
    return self;
}

void symbolizer_destroy(struct symbolizer *self)
{
    vec_foreach (object, &self->objects)
        object_destroy(*object);
    vec_foreach (jit, &self->jit_codes)
        jit_code_destroy(*jit);
    vec_deinit(&self->objects);
    vec_deinit(&self->jit_codes);
    vec_deinit(&self->by_path);
    table_deinit(&self->objects_by_key);
    interner_deinit(&self->paths);
    tasks_deinit(&self->tasks);
    kernel_symbols_destroy(self->kernel_symbols);
    if (!self->options->cache)
        search_index_destroy(self->search_index);
    debuginfod_destroy(self->debuginfod);
    free(self);
}

bool symbolizer_may_be_on_recorded_host(const struct symbolizer *self)
{
    return !self->origin.hostname || text_equal(self->origin.hostname, self->host.nodename);
}

static u32 intern_path(struct symbolizer *self, const char *path)
{
    u32 id = intern(&self->paths, path);
    if (id == self->by_path.count)
        vec_push(&self->by_path, {.newest = NULL});
    return id;
}

static bool is_module_path(const char *path)
{
    return strstr(path_base(path), ".ko") || (path[0] == '[' && !text_starts(path, "[kernel."));
}

void symbolizer_list_build_id(struct symbolizer *self, const char *path, bool in_kernel,
                              const struct build_id *id)
{
    /* The kernel is listed by the path of its vmlinux if perf found one. */
    bool is_kernel = in_kernel && !is_module_path(path) && !text_starts(path, "bpf_");
    u32 listed = intern_path(self, is_kernel ? KERNEL_PATH : path);
    self->by_path.items[listed].listed_id = *id;
    self->has_new_ids = true;
}

/* In a pipe, a build id can come after the mappings that it belongs to. */
static void adopt_listed_id(struct symbolizer *self, struct object *object)
{
    bool is_32_bit_vdso =
        object->kind == OBJECT_VDSO && object->bias <= UINT32_MAX && self->origin.is_64_bit;
    u32 path = intern_path(self, is_32_bit_vdso ? VDSO_32_PATH : object->path);
    pthread_mutex_lock(&object->lock);
    if (!object->located && !object->build_id.size) {
        object->build_id = self->by_path.items[path].listed_id;
        object->id_is_listed = object->build_id.size;
    }
    pthread_mutex_unlock(&object->lock);
}

void symbolizer_catch_up(struct symbolizer *self)
{
    for (size_t i = 0; self->has_new_ids && i < self->objects.count; i++)
        adopt_listed_id(self, self->objects.items[i]);
    self->has_new_ids = false;
    vec_foreach (jit, &self->jit_codes)
        jit_code_catch_up(*jit);
}

/* The object behind a mapping, in which the mapping starts at `offset`. */
static struct object *object_for(struct symbolizer *self, enum object_kind kind, u64 instance,
                                 const struct recorded_mapping *mapping, u64 offset)
{
    struct object_key key = {intern_path(self, mapping->path), kind, mapping->build_id,
                             mapping->identity, instance};
    /* perf knows no generation for what was mapped before it started. */
    key.identity.generation = 0;
    struct object *object = table_entry(&self->objects_by_key, &key)->object;
    u64 generation = mapping->identity.generation;
    if (object && generation && object->identity.generation &&
        generation != object->identity.generation) {
        key.identity.generation = generation;
        object = table_entry(&self->objects_by_key, &key)->object;
    }

    if (!object) {
        object = new_object(self, kind, interned(&self->paths, key.path));
        table_entry(&self->objects_by_key, &key)->object = object;
        object->build_id = mapping->build_id;
        object->bias = mapping->start - offset;
        object->mapped_at = self->tasks.latest.time;
        struct object **newest = &self->by_path.items[key.path].newest;
        if (*newest && mapping->identity.inode && (*newest)->identity.inode &&
            (*newest)->identity.device_major == mapping->identity.device_major &&
            (*newest)->identity.device_minor == mapping->identity.device_minor)
            (*newest)->superseded = true;
        *newest = object;
        adopt_listed_id(self, object);
    }
    if (!object->identity.generation)
        object->identity = mapping->identity;
    object->pid = mapping->pid;
    object->first_offset = MIN(object->first_offset, offset);
    object->end_offset = MAX(object->end_offset, add_saturating(offset, mapping->size));
    return object;
}

static void add_mapping(struct symbolizer *self, struct moment when, struct process *process,
                        const struct recorded_mapping *mapping, u64 offset, struct object *object)
{
    u64 end = add_saturating(mapping->start, mapping->size);
    tasks_map(&self->tasks, when, process, (struct mapping){mapping->start, end, offset, object});
}

static bool is_anonymous(const struct recorded_mapping *mapping)
{
    return !mapping->build_id.size &&
           (!*mapping->path || mapping->huge_pages || jit_is_anonymous_path(mapping->path));
}

static struct jit_code *jit_of(struct symbolizer *self, struct process *process)
{
    if (!process->jit) {
        bool is_young = process->versions.count && process->versions.items->since.time;
        process->jit = jit_code_create(self, process->pid, is_young);
        vec_push(&self->jit_codes, process->jit);
    }
    return process->jit;
}

void symbolizer_map_user(struct symbolizer *self, struct moment when,
                         const struct recorded_mapping *mapping)
{
    struct process *process = tasks_process(&self->tasks, when, mapping->pid, mapping->tid);
    const char *path = mapping->path;
    struct object *object = NULL;
    u64 offset = 0;

    if (jit_is_dump_path(path)) {
        jit_code_set_dump(jit_of(self, process), path);
        self->epoch++;
    } else if (!mapping->executable) {
        /* It matters only where it replaces code. */
    } else if (is_anonymous(mapping)) {
        struct recorded_mapping memory = {mapping->pid, mapping->tid, mapping->start, mapping->size,
                                          .path = *path ? path : "//anon"};
        offset = mapping->start;
        object = object_for(self, OBJECT_JIT, (uintptr_t)process, &memory, offset);
        object->jit = jit_of(self, process);
    } else if (text_equal(path, VDSO_PATH)) {
        object = object_for(self, OBJECT_VDSO, mapping->start <= UINT32_MAX, mapping, 0);
    } else {
        offset = mapping->file_offset;
        object =
            object_for(self, path[0] == '[' ? OBJECT_NAMELESS : OBJECT_FILE, 0, mapping, offset);
    }
    add_mapping(self, when, process, mapping, offset, object);
}

/* The name ends in that of a symbol, and the mapping's offset is where that symbol was. */
static void map_kernel_proper(struct symbolizer *self, const struct recorded_mapping *mapping)
{
    self->epoch++;
    self->kernel_start = mapping->start;
    self->kernel_end = mapping->size ? add_saturating(mapping->start, mapping->size) : UINT64_MAX;
    struct object *kernel = self->kernel;
    if (kernel->anchor || !mapping->file_offset)
        return;

    kernel = self->kernel = new_object(self, OBJECT_KERNEL, KERNEL_PATH);
    const char *suffix = mapping->path + strlen(KERNEL_PATH) - 1; /* "]_text", or once "._text]" */
    suffix += *suffix != '\0';
    kernel->anchor = *suffix ? arena_copy(&kernel->arena, suffix, strcspn(suffix, "]")) : "_text";
    kernel->bias = mapping->file_offset;
    kernel->build_id = mapping->build_id;
    kernel->first_offset = 0;
    kernel->end_offset = self->kernel_end - kernel->bias;
    adopt_listed_id(self, kernel);
}

void symbolizer_map_kernel(struct symbolizer *self, struct moment when,
                           const struct recorded_mapping *mapping)
{
    struct process *kernel = &self->tasks.kernel;
    if (strncmp(mapping->path, KERNEL_PATH, strlen(KERNEL_PATH) - 1) == 0)
        map_kernel_proper(self, mapping);
    else if (text_equal(mapping->path, SYSCALL_TRAMPOLINE))
        add_mapping(self, when, kernel, mapping, mapping->file_offset - self->kernel->bias,
                    self->kernel);
    else
        add_mapping(self, when, kernel, mapping, 0,
                    object_for(self, OBJECT_MODULE, mapping->start, mapping, 0));
}

void symbolizer_map_kernel_code(struct symbolizer *self, struct moment when, u64 start, u64 size,
                                const char *name)
{
    struct recorded_mapping mapping = {.start = start, .size = size, .path = name};
    struct object *object = name ? object_for(self, OBJECT_KERNEL_CODE, start, &mapping, 0) : NULL;
    add_mapping(self, when, &self->tasks.kernel, &mapping, 0, object);
}
