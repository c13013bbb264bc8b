#include "load/perf/labels/data_maps.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/elf/demangle.h"
#include "symbolize/elf/variables.h"
#include "symbolize/naming.h"

/* A location is the number of a region, and an offset in it. */
#define OFFSET_BITS 36
#define REGION_LIMIT BIT(63 - OFFSET_BITS)
#define PAGE_SIZE_USED 4096

/* The fault that makes a stack grow comes before the mapping that records it. */
#define STACK_GROWTH (8 * MIB)

enum { REGION_UNKNOWN, REGION_KERNEL };

struct region {
    u32 number;
    const char *name; /* interned */
    u64 start, end;
    struct object *binary;       /* whose variables it may hold; or NULL */
    u64 code_start, code_offset; /* the runtime address and the file offset of that one's code */
};

struct map_version {
    struct record_time since;
    u32 space_id;
};

struct process_maps {
    VEC(struct map_version) versions;
    const struct region *last_of_binary; /* the latest mapping that was part of a binary */
};

struct variables {
    struct variables_key {
        const struct object *binary;
    } key;
    u32 serials[2]; /* of the files that they were read from */
    struct symtab symtab;
};

struct data_maps {
    const struct symbolizer *symbolizer;
    struct address_spaces spaces;
    VEC(struct process_maps) processes; /* by number */
    VEC(struct region *) regions;
    struct interner names;
    struct arena arena;

    pthread_mutex_t lock; /* guards the variables */
    TABLE(struct variables) variables;
};

static struct region *add_region(struct data_maps *self, const char *name, struct region region)
{
    struct region *kept = arena_alloc(&self->arena, sizeof *kept);
    u32 name_id = intern(&self->names, name);
    *kept = region;
    kept->name = interned(&self->names, name_id);
    kept->number = self->regions.count;
    vec_push(&self->regions, kept);
    return kept;
}

struct data_maps *data_maps_create(const struct symbolizer *symbolizer)
{
    struct data_maps *self = NEW(struct data_maps);
    self->symbolizer = symbolizer;
    pthread_mutex_init(&self->lock, NULL);
    add_region(self, "[unknown]", (struct region){0});
    add_region(self, "[kernel]", (struct region){0});
    return self;
}

void data_maps_destroy(struct data_maps *self)
{
    if (!self)
        return;
    vec_foreach (process, &self->processes)
        vec_deinit(&process->versions);
    vec_foreach (variables, &self->variables)
        symtab_deinit(&variables->symtab);
    address_spaces_deinit(&self->spaces);
    vec_deinit(&self->processes);
    vec_deinit(&self->regions);
    table_deinit(&self->variables);
    interner_deinit(&self->names);
    arena_deinit(&self->arena);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static u32 space_at(const struct data_maps *self, i32 pid, i32 tid, struct record_time when)
{
    const struct process *process = tasks_view(&self->symbolizer->tasks, pid, tid, when).process;
    const struct map_version *version =
        process && process->number < self->processes.count
            ? VERSION_AT_TIME(&self->processes.items[process->number].versions, when)
            : NULL;
    return version ? version->space_id : EMPTY_ADDRESS_SPACE;
}

static struct process_maps *maps_of(struct data_maps *self, i32 pid, i32 tid)
{
    const struct tasks *tasks = &self->symbolizer->tasks;
    const struct process *process = tasks_view(tasks, pid, tid, tasks->latest).process;
    while (process && self->processes.count <= process->number)
        vec_push(&self->processes, {0});
    return process ? &self->processes.items[process->number] : NULL;
}

static void set_space(struct data_maps *self, i32 pid, i32 tid, u32 space_id)
{
    struct process_maps *maps = maps_of(self, pid, tid);
    if (maps)
        vec_push(&maps->versions, {self->symbolizer->tasks.latest, space_id});
}

static bool is_anonymous(const char *path)
{
    return !*path || text_equal(path, "//anon") || text_equal(path, "[heap]");
}

/* Gives a new region the binary that it is a part of, if any. */
static void find_binary(struct data_maps *self, struct region *region, const struct perf_mmap *mmap,
                        u32 space_id)
{
    const struct tasks *tasks = &self->symbolizer->tasks;
    if (mmap->executable) {
        u32 code_space = tasks_view(tasks, mmap->pid, mmap->tid, tasks->latest).user_space_id;
        const struct mapping *code = address_space_find(&tasks->spaces, code_space, mmap->start);
        region->binary = code && object_is_user_elf(code->owner) ? code->owner : NULL;
        region->code_start = mmap->start;
        region->code_offset = mmap->file_offset;
        return;
    }
    /* What it replaces, or what lies just below it, or else the binary that was mapped last. */
    const struct mapping *near =
        address_space_find(&self->spaces, space_id, mmap->start - is_anonymous(mmap->path));
    const struct region *candidates[] = {near ? near->owner : NULL,
                                         maps_of(self, mmap->pid, mmap->tid)->last_of_binary};
    for (size_t i = 0; i < ARRAY_SIZE(candidates) && !region->binary; i++) {
        const struct region *other = candidates[i];
        if (other && (is_anonymous(mmap->path) ? other == candidates[0] && other->name[0] == '/'
                                               : text_equal(other->name, mmap->path))) {
            region->binary = other->binary;
            region->code_start = other->code_start;
            region->code_offset = other->code_offset;
        }
    }
}

static void add_mmap(struct data_maps *self, const struct perf_mmap *mmap)
{
    u32 space_id = space_at(self, mmap->pid, mmap->tid, self->symbolizer->tasks.latest);
    struct region region = {.start = mmap->start, .end = add_saturating(mmap->start, mmap->size)};
    if (!maps_of(self, mmap->pid, mmap->tid) || region.start >= region.end)
        return;
    if (text_equal(mmap->path, "[stack]"))
        region.start -= MIN(region.start, STACK_GROWTH);
    find_binary(self, &region, mmap, space_id);
    const char *name = !*mmap->path || text_equal(mmap->path, "//anon") ? "[anon]" : mmap->path;
    struct region *kept =
        self->regions.count < REGION_LIMIT ? add_region(self, name, region) : NULL;
    if (kept && kept->binary && name[0] == '/')
        maps_of(self, mmap->pid, mmap->tid)->last_of_binary = kept;
    set_space(self, mmap->pid, mmap->tid,
              address_space_map(&self->spaces, space_id,
                                (struct mapping){region.start, region.end, .owner = kept}));
}

void data_maps_update(struct data_maps *self, const struct perf_sideband *sideband)
{
    const struct perf_fork *fork = &sideband->fork;
    if (sideband->kind == SIDEBAND_MMAP && !sideband->mmap.in_kernel)
        add_mmap(self, &sideband->mmap);
    else if (sideband->kind == SIDEBAND_COMM && sideband->comm.by_exec)
        set_space(self, sideband->comm.pid, sideband->comm.tid, EMPTY_ADDRESS_SPACE);
    else if (sideband->kind == SIDEBAND_FORK && fork->pid == fork->tid && !fork->synthesized)
        set_space(
            self, fork->pid, fork->tid,
            space_at(self, fork->parent_pid, fork->parent_tid, self->symbolizer->tasks.latest));
}

i64 data_maps_locate(const struct data_maps *self, const struct perf_sample *sample, bool by_page)
{
    u64 addr = sample->data_address;
    struct record_time when = {sample->stamp.time, sample->stamp.position};
    const struct mapping *mapping =
        address_space_find(&self->spaces, space_at(self, sample->pid, sample->tid, when), addr);
    const struct region *region = mapping ? mapping->owner : NULL;
    if (!region)
        return (i64)(addr > INT64_MAX ? REGION_KERNEL : REGION_UNKNOWN) << OFFSET_BITS;
    u64 offset = region->binary ? MIN(addr - region->start, BIT(OFFSET_BITS) - 1) : 0;
    return (i64)region->number << OFFSET_BITS |
           (i64)(by_page ? round_down(offset, PAGE_SIZE_USED) : offset);
}

/* False if the location is in no segment of its region's binary, or if that was not found. */
static bool find_elf_vaddr(const struct region *region, i64 location, u64 *elf_vaddr)
{
    if (!region->binary)
        return false;
    object_read_symbols(region->binary);
    const struct elf_file *file = region->binary->files.code;
    bool is_in_code = false, is_in_segment = false;
    for (size_t i = 0; file && !is_in_code && i < file->segments.count; i++) {
        const struct elf_segment *code = &file->segments.items[i];
        is_in_code = code->executable && region->code_offset < code->file_offset + code->file_size;
        *elf_vaddr = region->start + (location & (BIT(OFFSET_BITS) - 1)) - region->code_start +
                     region->code_offset - code->file_offset + code->elf_vaddr;
    }
    for (size_t i = 0; is_in_code && i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        is_in_segment |= *elf_vaddr >= round_down(segment->elf_vaddr, PAGE_SIZE_USED) &&
                         *elf_vaddr < segment->elf_vaddr + segment->memory_size;
    }
    return is_in_segment;
}

char *data_maps_object_name(struct data_maps *self, i64 location)
{
    const struct region *region = self->regions.items[location >> OFFSET_BITS];
    u64 elf_vaddr;
    bool is_bss = region->name[0] != '/' && find_elf_vaddr(region, location, &elf_vaddr);
    return mem_strdup(is_bss ? region->binary->path : region->name);
}

/* The caller holds the lock. The samples can yet change which files a binary has. */
static const struct symtab *variables_of(struct data_maps *self, const struct object *binary)
{
    struct variables *variables = table_entry(&self->variables, &(struct variables_key){binary});
    const struct elf_file *code = binary->files.code, *symbols = binary->files.symbols;
    u32 serials[2] = {code->serial, symbols ? symbols->serial : 0};
    if (memcmp(serials, variables->serials, sizeof serials) != 0) {
        memcpy(variables->serials, serials, sizeof serials);
        symtab_deinit(&variables->symtab);
        elf_add_variables(code, &variables->symtab);
        if (symbols && symbols != code)
            elf_add_variables(symbols, &variables->symtab);
        symtab_finish(&variables->symtab);
    }
    return &variables->symtab;
}

static char *find_variable(struct data_maps *self, struct object *binary, u64 elf_vaddr)
{
    pthread_mutex_lock(&self->lock);
    pthread_mutex_lock(&binary->lock); /* libelf reads a section when it is first asked for */
    const struct symbol *symbol = symtab_find(variables_of(self, binary), elf_vaddr);
    struct arena arena = {0};
    char *name =
        symbol ? mem_strdup(demangle(symbol->name, binary->env->options->names, &arena)) : NULL;
    arena_deinit(&arena);
    pthread_mutex_unlock(&binary->lock);
    pthread_mutex_unlock(&self->lock);
    return name;
}

char *data_maps_symbol_name(struct data_maps *self, i64 location)
{
    const struct region *region = self->regions.items[location >> OFFSET_BITS];
    u64 elf_vaddr;
    char *name = find_elf_vaddr(region, location, &elf_vaddr)
                     ? find_variable(self, region->binary, elf_vaddr)
                     : NULL;
    if (name)
        return name;
    char *object = data_maps_object_name(self, location);
    if (object[0] == '[')
        return object;
    name = mem_printf("[%s]", path_base(object));
    free(object);
    return name;
}
