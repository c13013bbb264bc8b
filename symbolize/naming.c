#include "symbolize/naming.h"

#include "symbolize/dwarf/inlines.h"
#include "symbolize/elf/file_symbols.h"
#include "symbolize/jit/jit.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/locate.h"
#include "symbolize/unwind/fde_ranges.h"

static void read_file_symbols(struct object *object)
{
    object_locate(object);
    struct object_files *files = &object->files;
    if (!files->code && !files->symbols)
        return;
    const struct file_symbols *symbols = file_symbols_of(files->code, files->symbols);
    object->symbols.functions = symbols->functions;
    object->symbols.stubs = symbols->stubs;
    if (symbols->embedded)
        files->symbols = symbols->embedded;
}

static void read_symbols(struct object *object)
{
    if (object->kind == OBJECT_KERNEL)
        kernel_read_symbols(object);
    else if (object->kind == OBJECT_MODULE)
        module_read_symbols(object);
    else if (object_is_user_elf(object))
        read_file_symbols(object);
}

void object_read_symbols(struct object *object)
{
    if (object->has_read_symbols)
        return;
    pthread_mutex_lock(&object->lock);
    if (!object->has_read_symbols)
        read_symbols(object);
    object->has_read_symbols = true;
    pthread_mutex_unlock(&object->lock);
}

static const char *find_name(const struct symtab *symtab, const struct address_lookup *lookup)
{
    u64 addr = lookup->address;
    const struct symbol *symbol =
        lookup->is_return ? symtab_find_caller(symtab, addr) : symtab_find(symtab, addr);
    return symbol ? symbol->name : NULL;
}

static const char *file_symbol(const struct object *object, struct address_lookup *lookup)
{
    if (!object_elf_vaddr(object, lookup->offset, &lookup->address)) {
        lookup->cause = object->verdict.cause ? object->verdict.cause : CAUSE_NO_SYMBOL;
        return NULL;
    }
    const char *name = find_name(&object->symbols.stubs, lookup);
    lookup->cause = object->files.symbols ? CAUSE_NO_SYMBOL : CAUSE_STRIPPED;
    return name ? name : find_name(&object->symbols.functions, lookup);
}

/* Returns the symbol, and sets lookup->address. If there is no symbol, lookup->cause says why. */
static const char *symbol_at(struct object *object, struct address_lookup *lookup)
{
    lookup->address = lookup->offset;
    switch (object->kind) {
    case OBJECT_FILE:
    case OBJECT_VDSO:
        return file_symbol(object, lookup);
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        lookup->cause = object->verdict.cause ? object->verdict.cause : CAUSE_NO_SYMBOL;
        lookup->address += object->symbols.kernel ? object->symbols.kernel_base : object->bias;
        return object->symbols.kernel ? find_name(object->symbols.kernel, lookup) : NULL;
    case OBJECT_JIT:
        return jit_name(object, lookup->offset, lookup->jit_load, &lookup->cause);
    case OBJECT_KERNEL_CODE:
        return object->path;
    default:
        lookup->cause = object->kind == OBJECT_GUEST ? CAUSE_GUEST : CAUSE_NO_SYMBOL;
        return NULL;
    }
}

static void name_from_symbols(struct object *object, enum demangle_style style,
                              struct address_lookup *lookups, size_t count)
{
    struct source_frame *frames = arena_alloc(&object->arena, count * sizeof *frames);
    struct function_name last = {0}; /* consecutive addresses are mostly in one function */
    for (size_t i = 0; i < count; i++) {
        const char *symbol = symbol_at(object, &lookups[i]);
        if (symbol != last.linkage)
            last = (struct function_name){.shown = symbol ? demangle(symbol, style, &object->arena)
                                                          : NULL,
                                          .linkage = symbol};
        frames[i].name = last;
        lookups[i].frames = &frames[i];
        lookups[i].frame_count = 1;
    }
}

static bool uses_dwarf(const struct object *object, struct naming_options options)
{
    return object->files.dwarf && (options.inlines || options.lines || !object->files.symbols);
}

bool object_uses_dwarf(struct object *object)
{
    object_read_symbols(object);
    return uses_dwarf(object, naming_options_from(object->env->options));
}

/*
 * Names code that has no symbol "[libz.so.1+0x4a10]", by the address at which its function starts.
 * It keeps its cause, since its true name is still missing.
 */
static void name_from_fdes(struct object *object, struct address_lookup *lookups, size_t count)
{
    struct function_name name = {0};
    u64 named_start = 0;
    for (struct address_lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        u64 elf_vaddr;
        if (!lookup->cause || !object_elf_vaddr(object, lookup->offset, &elf_vaddr))
            continue;
        struct fde_range range = object_fde_range(object, elf_vaddr);
        if (!range.is_covered)
            continue;
        if (!name.shown || range.start != named_start) {
            const char *file = object->kind == OBJECT_VDSO ? "vdso" : path_base(object->path);
            pthread_mutex_lock(&object->lock);
            name.shown = name.linkage =
                arena_printf(&object->arena, "[%s+0x%" PRIx64 "]", file, range.start);
            pthread_mutex_unlock(&object->lock);
            named_start = range.start;
        }
        lookup->frames[0].name = name;
    }
}

void object_name_addresses(struct object *object, struct naming_options options,
                           struct address_lookup *lookups, size_t count, struct pool *pool)
{
    object_read_symbols(object);
    pthread_mutex_lock(&object->lock);
    object_forget_inline_runs(object); /* they point into the DWARF, which naming closes */
    name_from_symbols(object, options.style, lookups, count);
    if (uses_dwarf(object, options))
        add_dwarf_frames(object, options, lookups, count, pool);
    for (size_t i = 0; i < count; i++) {
        if (object->kind == OBJECT_JIT && options.lines)
            jit_add_line(object, &lookups[i]);
        if (lookups[i].frames[0].name.shown)
            lookups[i].cause = CAUSE_NONE;
    }
    pthread_mutex_unlock(&object->lock);
    if (object->env->options->splits_stripped && object_is_user_elf(object) && object->files.code)
        name_from_fdes(object, lookups, count);
}

const char *object_symbol(struct object *object, u64 offset)
{
    if (object->kind == OBJECT_JIT) /* the runtime may still be writing its names */
        return NULL;
    object_read_symbols(object);
    return symbol_at(object, &(struct address_lookup){.offset = offset});
}
