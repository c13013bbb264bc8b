#include "symbolize/functions.h"

#include "base/containers/hash.h"
#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/fde_ranges.h"

#define LABEL_SKIP_LIMIT 256

static u64 identity_of(const struct object *object, const void *key, size_t size)
{
    return XXH3_64bits_withSeed(key, size, object->number) | 1;
}

static bool is_local_label(const struct symbol *symbol)
{
    return symbol->is_label && symbol->binding == BINDING_LOCAL;
}

/*
 * In assembly code without symbol sizes, a local label ends the symbol of the function that
 * contains it. This walks back over such labels to that function.
 */
static const struct symbol *function_around(const struct symtab *symtab,
                                            const struct symbol *symbol)
{
    for (int i = 0; i < LABEL_SKIP_LIMIT && is_local_label(symbol); i++) {
        const struct symbol *before = symtab_find(symtab, symbol->start - 1);
        if (!before || before->sized)
            break;
        symbol = before;
    }
    return symbol;
}

static void describe_symbol(struct function_part *part, const struct object *object,
                            const struct symtab *symtab, const struct symbol *symbol,
                            u64 symtab_addr)
{
    const char *name = function_around(symtab, symbol)->name, *split = strstr(name, ".cold");
    part->symbol = symbol->name;
    part->identity = identity_of(object, name, split ? (size_t)(split - name) : strlen(name));
    part->is_secondary_part = split || is_local_label(symbol);
    part->starts_here = symbol->start == symtab_addr;
    part->valid_size = MIN(part->valid_size, symbol->end - symtab_addr);
    part->canonical_offset -= symtab_addr - symbol->start;
}

static struct function_part part_of_file(struct object *object, u64 offset)
{
    struct function_part part = {.valid_size = 1, .canonical_offset = offset};
    const struct elf_file *code = object->files.code;
    u64 elf_vaddr;
    if (!code || !object_elf_vaddr(object, offset, &elf_vaddr))
        return part;
    part.starts_program = elf_vaddr == code->header.e_entry;
    part.valid_size = MIN(symtab_next_start(&object->symbols.stubs, elf_vaddr),
                          symtab_next_start(&object->symbols.functions, elf_vaddr)) -
                      elf_vaddr;

    const struct symbol *stub = symtab_find(&object->symbols.stubs, elf_vaddr);
    const struct symbol *symbol = stub ? stub : symtab_find(&object->symbols.functions, elf_vaddr);
    if (symbol) {
        describe_symbol(&part, object, stub ? &object->symbols.stubs : &object->symbols.functions,
                        symbol, elf_vaddr);
        part.is_secondary_part |= stub && stub->is_label;
        return part;
    }

    struct fde_range range = object_fde_range(object, elf_vaddr);
    part.identity = range.start ? identity_of(object, &range.start, sizeof range.start) : 0;
    part.starts_here = range.start == elf_vaddr;
    part.valid_size = MIN(part.valid_size, range.end - elf_vaddr);
    /* Offset 0 is the ELF header, which has neither a symbol nor an FDE. */
    bool is_split = range.is_covered && object->env->options->splits_stripped;
    part.canonical_offset = is_split ? offset - (elf_vaddr - range.start) : 0;
    return part;
}

static struct function_part part_of_kernel(const struct object *object, u64 offset)
{
    struct function_part part = {.valid_size = UINT64_MAX, .canonical_offset = offset};
    if (!object->symbols.kernel)
        return part;
    u64 symtab_addr = object->symbols.kernel_base + offset;
    part.valid_size = symtab_next_start(object->symbols.kernel, symtab_addr) - symtab_addr;
    const struct symbol *symbol = symtab_find(object->symbols.kernel, symtab_addr);
    if (symbol)
        describe_symbol(&part, object, object->symbols.kernel, symbol, symtab_addr);
    return part;
}

/* Code that was generated at run time is loaded one function at a time. */
static struct function_part part_of_generated_code(const struct object *object, u64 offset,
                                                   u64 start, u32 load)
{
    return (struct function_part){.identity = identity_of(object, &load, sizeof load),
                                  .starts_here = offset == start,
                                  .valid_size = UINT64_MAX,
                                  .canonical_offset = start};
}

struct function_part object_function_at(struct object *object, u64 offset, u32 jit_load)
{
    u64 start = 0;
    if (object->kind == OBJECT_JIT && jit_load)
        jit_code_bytes(object->jit, jit_load, &start);
    if (object->kind == OBJECT_JIT || object->kind == OBJECT_KERNEL_CODE)
        return part_of_generated_code(object, offset, start, jit_load);

    object_read_symbols(object);
    struct function_part part =
        object_is_in_kernel(object) ? part_of_kernel(object, offset) : part_of_file(object, offset);
    if (object_symbol(object, part.canonical_offset) != part.symbol) /* the symbols are nested */
        part.canonical_offset = offset;
    return part;
}
