#include "symbolize/functions.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "symbolize/jit.h"
#include "symbolize/naming.h"
#include "symbolize/symbolizer.h"

/* The one form of .eh_frame_hdr that linkers write: version 1, with a table of 32-bit pairs. */
#define INDEX_FORM "\x01\x1b\x03\x3b"
#define INDEX_ENTRY_SIZE 8

static u64 identity_of(const struct object *object, const void *key, size_t size)
{
    return XXH3_64bits_withSeed(key, size, object->number) | 1;
}

static u64 indexed_start(const struct elf_file *file, struct span table, size_t entry)
{
    struct cursor cursor = cursor_over(table, elf_file_swaps(file));
    cursor_skip(&cursor, entry * INDEX_ENTRY_SIZE);
    return file->unwind_index.elf_vaddr + (u64)(i64)(i32)cursor_u32(&cursor);
}

/* The start of the last function up to the address and of the next, where the index has them. */
static void search_unwind_index(const struct elf_file *file, u64 elf_vaddr, u64 *start, u64 *next)
{
    struct cursor index = cursor_over(file->bytes, elf_file_swaps(file));
    cursor_skip(&index, file->unwind_index.file_offset);
    index = cursor_split(&index, file->unwind_index.file_size);
    struct span form = cursor_bytes(&index, strlen(INDEX_FORM));
    cursor_u32(&index); /* where .eh_frame is */
    struct span table = cursor_array(&index, cursor_u32(&index), INDEX_ENTRY_SIZE);
    if (index.overrun || memcmp(form.bytes, INDEX_FORM, form.size) != 0)
        return;

    for (size_t low = 0, high = table.size / INDEX_ENTRY_SIZE; low < high;) {
        size_t middle = low + (high - low) / 2;
        u64 found = indexed_start(file, table, middle);
        if (found <= elf_vaddr) {
            *start = found;
            low = middle + 1;
        } else {
            *next = found;
            high = middle;
        }
    }
}

static void describe_symbol(struct function_part *part, const struct object *object,
                            const struct symbol *symbol, u64 addr)
{
    const char *split = strstr(symbol->name, ".cold");
    part->symbol = symbol->name;
    part->identity = identity_of(object, symbol->name,
                                 split ? (size_t)(split - symbol->name) : strlen(symbol->name));
    part->starts_here =
        symbol->start == addr && !split && (!symbol->is_label || symbol->binding != BINDING_LOCAL);
    part->reach = MIN(part->reach, symbol->end - addr);
    part->namesake -= addr - symbol->start;
}

static struct function_part part_of_file(const struct object *object, u64 offset)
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
        describe_symbol(&part, object, symbol, addr);
        part.starts_here &= !stub || !stub->is_label;
        return part;
    }

    u64 start = 0, next = UINT64_MAX;
    search_unwind_index(code, addr, &start, &next);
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
        describe_symbol(&part, object, symbol, addr);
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
    pthread_mutex_lock(&object->lock);
    struct function_part part =
        object_is_in_kernel(object) ? part_of_kernel(object, offset) : part_of_file(object, offset);
    pthread_mutex_unlock(&object->lock);
    if (object_symbol(object, part.namesake) != part.symbol) /* one symbol lies within another */
        part.namesake = offset;
    return part;
}
