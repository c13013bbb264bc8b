#include "symbolize/symbolizer.h"

#include "base/io/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "symbolize/jit/jit.h"
#include "symbolize/jit/search.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/debuginfod.h"
#include "symbolize/locate/search_index.h"
#include "symbolize/maps/remapped_text.h"

#define VDSO_PATH "[vdso]"
#define VDSO_32_PATH "[vdso32]"
#define SYSCALL_TRAMPOLINE "__entry_SYSCALL_64_trampoline"

/* An inode is overwritten by only a few builds. Beyond this many, builds are not told apart. */
#define BUILDS_PER_INODE_LIMIT 16

struct inode_at_path {
    u64 path, inode;
};

struct object_entry {
    struct object_key {
        u32 path, kind;
        struct build_id build_id;
        struct file_identity identity;
        u64 instance; /* separates objects that belong to only one address or one process */
    } key;
    struct object *object;
};

static struct object *new_object(struct symbolizer *self, enum object_kind kind, const char *path)
{
    struct object *object = NEW(struct object);
    object->env = &self->env;
    object->number = self->objects.count;
    object->kind = kind;
    object->path = path;
    object->first_offset = UINT64_MAX;
    mutex_init_brief(&object->lock);
    pthread_mutex_init(&object->preload_lock, NULL);
    vec_push(&self->objects, object);
    return object;
}

static struct object *new_kernel(struct symbolizer *self)
{
    self->kernel = self->env.kernel = new_object(self, OBJECT_KERNEL, KERNEL_PATH);
    return self->kernel;
}

struct symbolizer *symbolizer_create(const struct symbol_options *options)
{
    elf_version(EV_CURRENT);
    struct symbolizer *self = NEW(struct symbolizer);
    self->kernel_symbols = kernel_symbols_create(options->cache);
    self->debuginfod = debuginfod_create();
    self->env = (struct symbol_env){
        .options = options,
        .origin = &self->origin,
        .kernel_symbols = self->kernel_symbols,
        .search_index = options->cache ? cache_search_index(options->cache) : search_index_create(),
        .debuginfod = self->debuginfod,
    };
    uname(&self->env.host);
    tasks_init(&self->tasks);
    new_kernel(self);
    self->guest_kernel = new_object(self, OBJECT_GUEST, "[guest.kernel]");
    self->guest_kernel->is_guest_kernel = true;
    self->guest_user = new_object(self, OBJECT_GUEST, "[guest.user]");
    self->jit_search = jit_search_create();
    return self;
}

struct object *symbolizer_unknown_code(struct symbolizer *self, enum cause cause)
{
    struct object *object = new_object(self, OBJECT_NAMELESS, "[unknown]");
    object->unknown_cause = cause;
    return object;
}

void symbolizer_destroy(struct symbolizer *self)
{
    vec_foreach (object, &self->objects)
        object_destroy(*object);
    vec_foreach (jit, &self->jit_codes)
        jit_code_destroy(*jit);
    vec_deinit(&self->objects);
    vec_deinit(&self->jit_codes);
    jit_search_destroy(self->jit_search);
    vec_foreach (path, &self->env.by_path)
        vec_deinit(&path->listed_ids);
    vec_deinit(&self->env.by_path);
    table_deinit(&self->inodes);
    table_deinit(&self->objects_by_key);
    interner_deinit(&self->paths);
    tasks_deinit(&self->tasks);
    kernel_symbols_destroy(self->kernel_symbols);
    if (!self->env.options->cache)
        search_index_destroy(self->env.search_index);
    debuginfod_destroy(self->debuginfod);
    free(self);
}

static u32 intern_path(struct symbolizer *self, const char *path)
{
    u32 id = intern(&self->paths, path);
    if (id == self->env.by_path.count)
        vec_push(&self->env.by_path, {.inode_count = 0});
    return id;
}

static bool is_module_path(const char *path)
{
    return strstr(path_base(path), ".ko") || (path[0] == '[' && !text_starts(path, "[kernel."));
}

void symbolizer_list_build_id(struct symbolizer *self, const char *path, bool in_kernel,
                              const struct build_id *id)
{
    /* If perf found a vmlinux, it lists the kernel under that file's path. */
    bool is_kernel = in_kernel && !is_module_path(path) && !text_starts(path, "bpf_");
    u32 listed = intern_path(self, is_kernel ? KERNEL_PATH : path);
    path_facts_add_id(&self->env.by_path.items[listed], id);
    self->has_new_ids = true;
}

static void give_listed_id(struct symbolizer *self, struct object *object)
{
    bool is_32_bit_vdso =
        object->kind == OBJECT_VDSO && object->bias <= UINT32_MAX && self->origin.is_64_bit;
    u32 path = intern_path(self, is_32_bit_vdso ? VDSO_32_PATH : object->path);
    adopt_listed_id(object, &self->env.by_path.items[path]);
}

/* In pipe mode, a build ID can arrive after the mappings that it belongs to. */
void symbolizer_catch_up(struct symbolizer *self)
{
    for (size_t i = 0; self->has_new_ids && i < self->objects.count; i++)
        give_listed_id(self, self->objects.items[i]);
    if (self->has_new_ids || self->has_new_modules)
        distrust_shared_module_ids(self->objects.items, self->objects.count);
    self->has_new_ids = self->has_new_modules = false;
    vec_foreach (jit, &self->jit_codes)
        jit_code_catch_up(*jit);
}

static struct object *new_mapped_object(struct symbolizer *self, const struct object_key *key,
                                        const struct recorded_mapping *mapping, u64 offset)
{
    struct object *object = new_object(self, key->kind, interned(&self->paths, key->path));
    object->path_id = key->path;
    object->verdict.build_id = object->mapped.build_id = mapping->build_id;
    object->bias = mapping->start - offset;
    object->mapped.first_time = self->tasks.latest.time;
    object->mapped.first = (struct file_range){.offset = offset, .size = mapping->size};
    self->has_new_modules |= key->kind == OBJECT_MODULE;

    size_t known_inodes = self->inodes.count;
    table_intern(&self->inodes,
                 &(struct inode_at_path){.path = key->path, .inode = mapping->identity.inode});
    path_facts_add_file(&self->env.by_path.items[key->path], &mapping->identity,
                        self->inodes.count == known_inodes);
    give_listed_id(self, object);
    return object;
}

/*
 * A file that is overwritten keeps its inode, and old recordings have no inodes at all. Two builds
 * then differ only in the size of the code that is mapped from the same offset. Returns the link in
 * the list of builds that points to the mapping's object, or to NULL if the build is new.
 */
static struct object **find_build(struct object **first, const struct recorded_mapping *mapping)
{
    struct object **link = first, **of_process = first;
    bool has_other_size = false;
    size_t count = 0;
    for (; *link; link = &(*link)->next_build, count++) {
        const struct object *build = *link;
        bool is_same_offset = build->mapped.first.offset == mapping->file_offset;
        /* After mprotect(), the kernel records a part of the same mapping again. */
        bool is_same_address = build->mapped.last_pid == mapping->pid &&
                               build->mapped.last_bias == mapping->start - mapping->file_offset;
        if (is_same_address || (is_same_offset && build->mapped.first.size == mapping->size))
            return link;
        has_other_size |= is_same_offset;
        of_process = build->mapped.last_pid == mapping->pid ? link : of_process;
    }
    return has_other_size && count < BUILDS_PER_INODE_LIMIT ? link : of_process;
}

/* Finds or creates the object of a mapping. `offset` is where in the object the mapping starts. */
static struct object *object_for(struct symbolizer *self, enum object_kind kind, u64 instance,
                                 const struct recorded_mapping *mapping, u64 offset)
{
    struct object_key key = {
        .path = intern_path(self, mapping->path),
        .kind = kind,
        .build_id = mapping->build_id,
        .identity = mapping->identity,
        .instance = instance,
    };
    /* perf records no inode generation for mappings that existed before it started. */
    key.identity.generation = 0;
    struct object **link = &table_entry(&self->objects_by_key, &key)->object;
    u64 generation = mapping->identity.generation;
    if (*link && generation && (*link)->identity.generation &&
        generation != (*link)->identity.generation) {
        key.identity.generation = generation;
        link = &table_entry(&self->objects_by_key, &key)->object;
    }
    if (kind == OBJECT_FILE && !mapping->build_id.size && !instance)
        link = find_build(link, mapping);
    if (!*link)
        *link = new_mapped_object(self, &key, mapping, offset);

    struct object *object = *link;
    if (!object->identity.generation)
        object->identity = mapping->identity;
    object->mapped.last_pid = mapping->pid;
    object->mapped.last_bias = mapping->start - offset;
    object_add_range(object, offset, mapping->size);
    return object;
}

static void add_mapping(struct symbolizer *self, struct record_time when, struct process *process,
                        const struct recorded_mapping *mapping, u64 offset, struct object *object)
{
    u64 end = add_saturating(mapping->start, mapping->size);
    tasks_map(&self->tasks, when, process,
              (struct mapping){
                  .start = mapping->start, .end = end, .file_offset = offset, .owner = object});
}

static bool is_anonymous(const struct recorded_mapping *mapping)
{
    return !mapping->build_id.size &&
           (!*mapping->path || mapping->huge_pages || jit_is_anonymous_path(mapping->path));
}

static struct jit_code *jit_of(struct symbolizer *self, struct process *process)
{
    if (!process->jit) {
        process->jit = jit_code_create(&self->env, self->jit_search, process);
        vec_push(&self->jit_codes, process->jit);
    }
    return process->jit;
}

static struct object *generated_object(struct symbolizer *self, struct process *process,
                                       const struct recorded_mapping *mapping)
{
    struct recorded_mapping memory = {
        .pid = mapping->pid,
        .tid = mapping->tid,
        .start = mapping->start,
        .size = mapping->size,
        .path = *mapping->path ? mapping->path : "//anon",
    };
    struct object *object =
        object_for(self, OBJECT_JIT, (uintptr_t)process, &memory, mapping->start);
    object->jit = jit_of(self, process);
    jit_code_add_memory(object->jit, mapping->start, mapping->size);
    return object;
}

/*
 * A main executable is never unmapped, so anonymous memory over its code is a copy of that code. A
 * library may have been unloaded, which perf does not record, and its addresses reused for
 * generated code. So memory over a library gets an object of its own, which is treated as generated
 * code if the samples do not fit the library. Returns false if the memory is not taken for a copy.
 */
static bool map_remapped_text(struct symbolizer *self, struct record_time when,
                              struct process *process, const struct recorded_mapping *memory,
                              struct mapping text)
{
    struct object *file = text.owner;
    bool is_library = !object_is_program(file) && !file->generated;
    if (is_library && process->jit && !fills_huge_pages(text.start, text.end))
        return false;
    if (is_library) {
        struct recorded_mapping copy = {
            .pid = process->pid,
            .tid = process->pid,
            .start = text.start,
            .size = text.end - text.start,
            .file_offset = text.file_offset,
            .path = file->path,
            .build_id = file->mapped.build_id,
            .identity = file->identity,
        };
        struct object *object =
            object_for(self, OBJECT_FILE, self->objects.count, &copy, text.file_offset);
        object->mapped.first_time = file->mapped.first_time;
        object->mapped.first = file->mapped.first;
        object->generated = generated_object(self, process, memory);
        text.owner = object;
    }
    object_add_range(text.owner, text.file_offset, text.end - text.start);
    tasks_map(&self->tasks, when, process, text);
    return true;
}

static void map_memory(struct symbolizer *self, struct record_time when, struct process *process,
                       const struct recorded_mapping *mapping)
{
    struct mapping text = remapped_text_find(&self->tasks, process, when, mapping->start,
                                             mapping->size, mapping->path);
    if (!text.owner || !map_remapped_text(self, when, process, mapping, text))
        add_mapping(self, when, process, mapping, mapping->start,
                    generated_object(self, process, mapping));
}

static void map_file(struct symbolizer *self, struct record_time when, struct process *process,
                     struct recorded_mapping mapping)
{
    /* The file was created after the mapping, and each run of `perf inject` rewrites it. */
    if (is_injected_jit_path(mapping.path))
        mapping.identity = (struct file_identity){0};
    enum object_kind kind = mapping.path[0] == '[' ? OBJECT_NAMELESS : OBJECT_FILE;
    struct object *object = object_for(self, kind, 0, &mapping, mapping.file_offset);
    struct mapping mapped = {
        .start = mapping.start,
        .end = add_saturating(mapping.start, mapping.size),
        .file_offset = mapping.file_offset,
        .owner = object,
    };
    const struct mapping *text =
        kind == OBJECT_FILE ? remapped_text_below(&self->tasks, process, when, &mapped) : NULL;
    if (text) {
        mapped.file_offset -= mapped.start - text->start;
        mapped.start = text->start;
        object_add_range(object, mapped.file_offset, mapped.end - mapped.start);
    }
    tasks_map(&self->tasks, when, process, mapped);
}

void symbolizer_map_user(struct symbolizer *self, struct record_time when,
                         const struct recorded_mapping *mapping)
{
    struct process *process = tasks_process(&self->tasks, when, mapping->pid, mapping->tid);
    if (jit_is_dump_path(mapping->path)) {
        jit_code_set_dump(jit_of(self, process), mapping->path);
        self->epoch++;
        add_mapping(self, when, process, mapping, 0, NULL);
    } else if (!mapping->executable) { /* a data mapping matters only where it replaces code */
        add_mapping(self, when, process, mapping, 0, NULL);
    } else if (is_anonymous(mapping)) {
        map_memory(self, when, process, mapping);
    } else if (text_equal(mapping->path, VDSO_PATH)) {
        bool is_32_bit = mapping->start <= UINT32_MAX;
        self->env.has_32_bit_process |= is_32_bit;
        add_mapping(self, when, process, mapping, 0,
                    object_for(self, OBJECT_VDSO, is_32_bit, mapping, 0));
    } else {
        map_file(self, when, process, *mapping);
    }
}

/*
 * The mapping's name ends in the name of a reference symbol, and its file offset is the runtime
 * address of that symbol.
 */
static void map_kernel_proper(struct symbolizer *self, const struct recorded_mapping *mapping)
{
    self->epoch++;
    self->kernel_start = mapping->start;
    self->kernel_end = mapping->size ? add_saturating(mapping->start, mapping->size) : UINT64_MAX;
    struct object *kernel = self->kernel;
    if (kernel->reference_symbol || !mapping->file_offset)
        return;

    kernel = new_kernel(self);
    /* The name ends in "]_text" or, from old versions of perf, in "._text]". */
    const char *suffix = mapping->path + strlen(KERNEL_PATH) - 1;
    suffix += *suffix != '\0';
    kernel->reference_symbol =
        *suffix ? arena_copy(&kernel->arena, suffix, strcspn(suffix, "]")) : "_text";
    kernel->bias = mapping->file_offset;
    kernel->verdict.build_id = mapping->build_id;
    kernel->first_offset = 0;
    kernel->end_offset = self->kernel_end - kernel->bias;
    give_listed_id(self, kernel);
}

void symbolizer_map_kernel(struct symbolizer *self, struct record_time when,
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

void symbolizer_map_kernel_code(struct symbolizer *self, struct record_time when, u64 start,
                                u64 size, const char *name)
{
    struct recorded_mapping mapping = {.start = start, .size = size, .path = name};
    struct object *object = name ? object_for(self, OBJECT_KERNEL_CODE, start, &mapping, 0) : NULL;
    add_mapping(self, when, &self->tasks.kernel, &mapping, 0, object);
}
