#include "symbolize/functions.h"

#include "base/containers/hash.h"
#include "base/containers/radix_sort.h"
#include "base/cursor.h"
#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"

#define LABELS_LOOKED_PAST 256

static u64 identity_of(const struct object *object, const void *key, size_t size)
{
    return XXH3_64bits_withSeed(key, size, object->number) | 1;
}

/* An entry of .eh_frame that is no CIE has the distance from there to its function. */
static void list_unwound_functions(struct object *object)
{
    const struct elf_file *file = object->files.code;
    GElf_Shdr header = {0};
    struct span section = elf_section_bytes(elf_find_section(file->elf, ".eh_frame", &header));
    vec_push(&object->unwound_starts, 0);
    for (struct cursor rest = cursor_over(section, elf_file_swaps(file)); rest.left;) {
        struct cursor entry = cursor_split(&rest, cursor_u32(&rest));
        bool is_function = cursor_u32(&entry);
        u64 here = header.sh_addr + (entry.at - section.bytes);
        u64 start = here + (u64)(i64)(i32)cursor_u32(&entry);
        if (is_function && !entry.overrun)
            vec_push(&object->unwound_starts, start);
    }
    vec_sort_by_leading_u64(&object->unwound_starts);
}

static void prepare_unwound_starts(struct object *object)
{
    if (object->has_unwound_starts)
        return;
    pthread_mutex_lock(&object->lock);
    if (!object->has_unwound_starts)
        list_unwound_functions(object);
    object->has_unwound_starts = true;
    pthread_mutex_unlock(&object->lock);
}

static bool is_local_label(const struct symbol *symbol)
{
    return symbol->is_label && symbol->binding == BINDING_LOCAL;
}

/* In assembly without sizes, a label cuts short the function that it is in. */
static const struct symbol *function_around(const struct symtab *symtab,
                                            const struct symbol *symbol)
{
    for (int i = 0; i < LABELS_LOOKED_PAST && is_local_label(symbol); i++) {
        const struct symbol *before = symtab_find(symtab, symbol->start - 1);
        if (!before || before->sized)
            break;
        symbol = before;
    }
    return symbol;
}

static void describe_symbol(struct function_part *part, const struct object *object,
                            const struct symtab *symtab, const struct symbol *symbol, u64 addr)
{
    const char *name = function_around(symtab, symbol)->name, *split = strstr(name, ".cold");
    part->symbol = symbol->name;
    part->identity = identity_of(object, name, split ? (size_t)(split - name) : strlen(name));
    part->is_offshoot = split || is_local_label(symbol);
    part->starts_here = symbol->start == addr;
    part->reach = MIN(part->reach, symbol->end - addr);
    part->namesake -= addr - symbol->start;
}

static struct function_part part_of_file(struct object *object, u64 offset)
{
    struct function_part part = {.reach = 1, .namesake = offset};
    const struct elf_file *code = object->files.code;
    u64 addr;
    if (!code || !object_elf_vaddr(object, offset, &addr))
        return part;
    part.starts_program = addr == code->header.e_entry;
    part.reach =
        MIN(symtab_next_start(&object->stubs, addr), symtab_next_start(&object->symtab, addr)) -
        addr;

    const struct symbol *stub = symtab_find(&object->stubs, addr);
    const struct symbol *symbol = stub ? stub : symtab_find(&object->symtab, addr);
    if (symbol) {
        describe_symbol(&part, object, stub ? &object->stubs : &object->symtab, symbol, addr);
        part.is_offshoot |= stub && stub->is_label;
        return part;
    }

    prepare_unwound_starts(object);
    size_t before = vec_count_up_to(&object->unwound_starts, addr);
    u64 start = object->unwound_starts.items[before - 1];
    u64 next =
        before < object->unwound_starts.count ? object->unwound_starts.items[before] : UINT64_MAX;
    part.identity = start ? identity_of(object, &start, sizeof start) : 0;
    part.starts_here = start == addr;
    part.reach = MIN(part.reach, next - addr);
    part.namesake = 0; /* where the file has its header */
    return part;
}

static struct function_part part_of_kernel(const struct object *object, u64 offset)
{
    struct function_part part = {.reach = UINT64_MAX, .namesake = offset};
    if (!object->kernel_symbols)
        return part;
    u64 addr = object->symbol_base + offset;
    part.reach = symtab_next_start(object->kernel_symbols, addr) - addr;
    const struct symbol *symbol = symtab_find(object->kernel_symbols, addr);
    if (symbol)
        describe_symbol(&part, object, object->kernel_symbols, symbol, addr);
    return part;
}

/* Code that was made at run time comes a function at a time. */
static struct function_part whole_piece(const struct object *object, u64 offset, u64 start,
                                        u32 load)
{
    return (struct function_part){.identity = identity_of(object, &load, sizeof load),
                                  .starts_here = offset == start,
                                  .reach = UINT64_MAX,
                                  .namesake = start};
}

struct function_part object_function_at(struct object *object, u64 offset, u32 jit_load)
{
    u64 start = 0;
    if (object->kind == OBJECT_JIT && jit_load)
        jit_code_bytes(object->jit, jit_load, &start);
    if (object->kind == OBJECT_JIT || object->kind == OBJECT_KERNEL_CODE)
        return whole_piece(object, offset, start, jit_load);

    object_prepare_names(object);
    struct function_part part =
        object_is_in_kernel(object) ? part_of_kernel(object, offset) : part_of_file(object, offset);
    if (object_symbol(object, part.namesake) != part.symbol) /* one symbol lies within another */
        part.namesake = offset;
    return part;
}
