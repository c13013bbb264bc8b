#include "symbolize/naming.h"

#include "symbolize/dwarf/inlines.h"
#include "symbolize/elf/file_symbols.h"
#include "symbolize/jit/jit.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/locate.h"
#include "symbolize/symbolizer.h"

static void read_file_symbols(struct object *object)
{
    object_locate(object);
    struct object_files *files = &object->files;
    if (!files->code && !files->symbols)
        return;
    const struct file_symbols *symbols = file_symbols_of(files->code, files->symbols);
    object->symtab = symbols->functions;
    object->stubs = symbols->stubs;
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

void object_prepare_names(struct object *object)
{
    if (object->has_read_symbols)
        return;
    pthread_mutex_lock(&object->lock);
    if (!object->has_read_symbols)
        read_symbols(object);
    object->has_read_symbols = true;
    pthread_mutex_unlock(&object->lock);
}

static const char *find_name(const struct symtab *symtab, const struct place *place)
{
    u64 addr = place->address;
    const struct symbol *symbol =
        place->is_return ? symtab_find_caller(symtab, addr) : symtab_find(symtab, addr);
    return symbol ? symbol->name : NULL;
}

static const char *file_symbol(const struct object *object, struct place *place)
{
    if (!object_elf_vaddr(object, place->offset, &place->address)) {
        place->cause = object->trouble ? object->trouble : CAUSE_NO_SYMBOL;
        return NULL;
    }
    const char *name = find_name(&object->stubs, place);
    place->cause = object->files.symbols ? CAUSE_NO_SYMBOL : CAUSE_STRIPPED;
    return name ? name : find_name(&object->symtab, place);
}

/* The symbol at a place. If there is none, place->cause says why. */
static const char *symbol_at(struct object *object, struct place *place)
{
    place->address = place->offset;
    switch (object->kind) {
    case OBJECT_FILE:
    case OBJECT_VDSO:
        return file_symbol(object, place);
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        place->cause = object->trouble ? object->trouble : CAUSE_NO_SYMBOL;
        place->address += object->kernel_symbols ? object->symbol_base : object->bias;
        return object->kernel_symbols ? find_name(object->kernel_symbols, place) : NULL;
    case OBJECT_JIT:
        return jit_name(object, place->offset, place->jit_load, &place->cause);
    case OBJECT_KERNEL_CODE:
        return object->path;
    default:
        place->cause = object->kind == OBJECT_GUEST ? CAUSE_GUEST : CAUSE_NO_SYMBOL;
        return NULL;
    }
}

static void name_from_symbols(struct object *object, enum demangle_style style,
                              struct place *places, size_t count)
{
    struct source_frame *frames = arena_alloc(&object->arena, count * sizeof *frames);
    struct function_name last = {0}; /* neighbours are mostly in one function */
    for (size_t i = 0; i < count; i++) {
        const char *symbol = symbol_at(object, &places[i]);
        if (symbol != last.linkage)
            last = (struct function_name){.shown = symbol ? demangle(symbol, style, &object->arena)
                                                          : NULL,
                                          .linkage = symbol};
        frames[i].name = last;
        places[i].frames = &frames[i];
        places[i].frame_count = 1;
    }
}

static bool uses_dwarf(const struct object *object, struct naming_options options)
{
    return object->files.dwarf && (options.inlines || options.lines || !object->files.symbols);
}

bool object_has_finer_names(struct object *object)
{
    object_prepare_names(object);
    return uses_dwarf(object, naming_options_from(object->env->options));
}

void object_name_addresses(struct object *object, struct naming_options options,
                           struct place *places, size_t count)
{
    object_prepare_names(object);
    pthread_mutex_lock(&object->lock);
    object_forget_inline_runs(object); /* since naming closes the DWARF */
    name_from_symbols(object, options.style, places, count);
    if (uses_dwarf(object, options))
        add_dwarf_frames(object, options, places, count);
    for (size_t i = 0; i < count; i++) {
        if (object->kind == OBJECT_JIT && options.lines)
            jit_add_line(object, &places[i]);
        if (places[i].frames[0].name.shown)
            places[i].cause = CAUSE_NONE;
    }
    pthread_mutex_unlock(&object->lock);
}

void object_name_places(struct object *object, struct place *places, size_t count)
{
    object_name_addresses(object, naming_options_from(object->symbolizer->options), places, count);
}

const char *object_symbol(struct object *object, u64 offset)
{
    if (object->kind == OBJECT_JIT) /* whose names may not all have been written yet */
        return NULL;
    object_prepare_names(object);
    return symbol_at(object, &(struct place){.offset = offset});
}
