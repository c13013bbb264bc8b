#include "symbolize/disassembly/disassembly.h"

#include "symbolize/disassembly/arm64.h"
#include "symbolize/disassembly/got.h"
#include "symbolize/instructions.h"
#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/fde_ranges.h"

/* A symbol's size comes from a file. No compiler makes a function as large as this. */
#define FUNCTION_SIZE_LIMIT (4 * MIB)

void disassembly_init(struct disassembly *self, struct object *object)
{
    *self = (struct disassembly){.object = object};
}

void disassembly_deinit(struct disassembly *self)
{
    vec_deinit(&self->functions);
    vec_deinit(&self->instructions);
    vec_deinit(&self->places);
    arena_deinit(&self->arena);
}

static struct file_range range_of_symbol(const struct symbol *symbol, u64 symtab_addr, u64 offset)
{
    return (struct file_range){.offset = offset - (symtab_addr - symbol->start),
                               .size = symbol->end - symbol->start};
}

static struct file_range range_in_file(struct object *object, u64 offset)
{
    u64 elf_vaddr;
    if (!object->files.code || !object_elf_vaddr(object, offset, &elf_vaddr))
        return (struct file_range){0};
    const struct symbol *symbol = symtab_find(&object->symbols.stubs, elf_vaddr);
    symbol = symbol ? symbol : symtab_find(&object->symbols.functions, elf_vaddr);
    if (symbol)
        return range_of_symbol(symbol, elf_vaddr, offset);

    struct fde_range fde = object_fde_range(object, elf_vaddr);
    return fde.is_covered ? (struct file_range){.offset = offset - (elf_vaddr - fde.start),
                                                .size = fde.end - fde.start}
                          : (struct file_range){0};
}

/* Returns an empty range if the function's bounds are not known. */
static struct file_range range_of_function(struct object *object, u64 offset, u32 jit_load)
{
    object_read_symbols(object);
    if (object_is_user_elf(object))
        return range_in_file(object, offset);
    if (object->kind == OBJECT_JIT && jit_load) {
        u64 start = 0;
        size_t size = jit_code_bytes(object->jit, jit_load, &start).size;
        return (struct file_range){.offset = start, .size = size};
    }
    if (object->kind == OBJECT_KERNEL_CODE)
        return (struct file_range){.size = object->end_offset};
    u64 symtab_addr = object->symbols.kernel_base + offset;
    const struct symbol *symbol =
        object->symbols.kernel ? symtab_find(object->symbols.kernel, symtab_addr) : NULL;
    return symbol ? range_of_symbol(symbol, symtab_addr, offset) : (struct file_range){0};
}

static bool is_x86(u16 machine)
{
    return machine == EM_X86_64 || machine == EM_386;
}

static const char *why_no_code(const struct object *object)
{
    if (object_is_in_kernel(object))
        return "the kernel's code is not available; record with --kcore, or use --vmlinux";
    if (object->kind == OBJECT_JIT)
        return "the code is not in any jitdump; have the runtime write one (node --perf-prof), and "
               "record with -k 1";
    return "the binary was not found; give its directory with --search DIR";
}

static const char *read_code(struct object *object, struct disassembled_function *function,
                             u64 offset)
{
    struct object_code sampled = object_code_at(object, offset, function->jit_load);
    if (!sampled.bytes.size)
        return why_no_code(object);
    if (!is_x86(sampled.machine) && sampled.machine != EM_AARCH64)
        return "only x86 and arm64 code can be disassembled";
    if (is_x86(sampled.machine) && !x86_is_known())
        return "this perfconv was built without Zydis, which disassembles x86";

    struct object_code code = object_code_at(object, function->range.offset, function->jit_load);
    code.bytes.size = MIN(code.bytes.size, function->range.size);
    if (offset - function->range.offset >= code.bytes.size || code.bytes.size > FUNCTION_SIZE_LIMIT)
        return "no symbol says where the function begins and ends; give the directory of its debug "
               "file with --search DIR";
    function->code = code;
    return NULL;
}

u32 disassembly_add_function(struct disassembly *self, u64 offset, u32 jit_load)
{
    struct disassembled_function function = {
        .range = range_of_function(self->object, offset, jit_load), .jit_load = jit_load};
    /* Symbols can nest, so the function may have been added before the last one. */
    for (size_t i = self->functions.count; i-- > 0;) {
        const struct disassembled_function *known = &self->functions.items[i];
        if (known->jit_load != jit_load || known->range.offset < function.range.offset)
            break;
        if (known->range.offset == function.range.offset &&
            known->range.size == function.range.size)
            return i;
    }
    function.fault = read_code(self->object, &function, offset);
    vec_push(&self->functions, function);
    return self->functions.count - 1;
}

static struct span code_from(const struct disassembled_function *function, u64 offset)
{
    size_t skipped = offset - function->range.offset;
    return (struct span){function->code.bytes.bytes + skipped, function->code.bytes.size - skipped};
}

/* Until the instruction has been named, `target_address` is relative to it. */
static struct disassembled_instruction decode(const struct object_code *code, struct span bytes)
{
    struct disassembled_instruction decoded = {.length = 1};
    struct x86_instruction x86;
    i64 displacement = 0;
    if (!is_x86(code->machine)) {
        decoded.length = MIN(bytes.size, ARM64_INSTRUCTION_SIZE);
        decoded.may_call = true;
        decoded.has_target = arm64_branch_displacement(bytes, &displacement);
    } else if (x86_decode(bytes, object_code_width(code), &x86)) {
        decoded.length = x86.length;
        decoded.may_call = branch_is_call(x86.kind);
        decoded.has_target =
            x86.kind == KIND_CALL || x86.kind == KIND_JUMP || x86.kind == KIND_CONDITIONAL;
        displacement = (i64)x86.length + x86.displacement;
    }
    decoded.target_address = decoded.has_target ? (u64)displacement : 0;
    return decoded;
}

static void split_into_instructions(struct disassembly *self,
                                    struct disassembled_function *function)
{
    function->first = self->instructions.count;
    for (size_t at = 0; at < function->code.bytes.size;
         at += vec_last(&self->instructions)->length) {
        u64 offset = function->range.offset + at;
        vec_push(&self->instructions, decode(&function->code, code_from(function, offset)));
        vec_push(&self->places, {.offset = offset, .jit_load = function->jit_load});
    }
    function->count = self->instructions.count - function->first;
}

static int compare_offsets(const void *a, const void *b, void *context)
{
    const struct address_lookup *lookups = context;
    return COMPARE(lookups[*(const u32 *)a].offset, lookups[*(const u32 *)b].offset);
}

/* object_name_addresses() for lookups in any order. */
static void name_unsorted(struct object *object, struct naming_options options,
                          struct address_lookup *lookups, size_t count)
{
    if (!count)
        return;
    u32 *order = sorted_ids(count, compare_offsets, lookups);
    struct address_lookup *sorted = NEW_ARRAY(struct address_lookup, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = lookups[order[i]];
    object_name_addresses(object, options, sorted, count, NULL);
    for (size_t i = 0; i < count; i++)
        lookups[order[i]] = sorted[i];
    free(sorted);
    free(order);
}

static void name_targets(struct disassembly *self, enum demangle_style style)
{
    VEC(struct address_lookup) targets = {0};
    vec_foreach (function, &self->functions) {
        for (size_t i = function->first; i < function->first + function->count; i++) {
            struct disassembled_instruction *instruction = &self->instructions.items[i];
            if (!instruction->has_target)
                continue;
            u64 offset = instruction->place->offset + instruction->target_address;
            bool is_within = offset - function->range.offset < function->range.size;
            vec_push(&targets, {.offset = offset, .jit_load = is_within ? function->jit_load : 0});
            instruction->target_address += instruction->place->address;
        }
    }
    name_unsorted(self->object, (struct naming_options){.style = style}, targets.items,
                  targets.count);

    size_t next = 0;
    vec_foreach (instruction, &self->instructions) {
        if (!instruction->has_target || next == targets.count)
            continue;
        const struct address_lookup *target = &targets.items[next++];
        /* In another segment, file offsets and addresses may not be the same distance apart. */
        if (target->address != instruction->target_address)
            continue;
        struct file_range range = range_of_function(self->object, target->offset, target->jit_load);
        instruction->target_name = target->frames[0].name.shown;
        instruction->target_offset = range.size ? target->offset - range.offset : 0;
    }
    vec_deinit(&targets);
}

static const char *symbol_in_slot(const struct object *object, const struct got_slot *slot)
{
    if (slot->symbol || !slot->function_vaddr)
        return slot->symbol;
    const struct symbol *symbol = symtab_find(&object->symbols.functions, slot->function_vaddr);
    return symbol && symbol->start == slot->function_vaddr ? symbol->name : NULL;
}

static void name_got_targets(struct disassembly *self, enum demangle_style style)
{
    struct object *object = self->object;
    const struct elf_file *file = object_is_user_elf(object) ? object->files.code : NULL;
    if (!file || file->header.e_machine != EM_X86_64)
        return;
    struct got got = {0};
    bool has_got = false;
    pthread_mutex_lock(&object->lock);
    vec_foreach (function, &self->functions) {
        for (size_t i = function->first; i < function->first + function->count; i++) {
            struct disassembled_instruction *instruction = &self->instructions.items[i];
            struct span bytes = {code_from(function, instruction->place->offset).bytes,
                                 instruction->length};
            u64 slot_vaddr;
            if (!x86_branches_through_memory(bytes, instruction->place->address, &slot_vaddr))
                continue;
            if (!has_got)
                got_init(&got, file);
            has_got = true;
            const struct got_slot *slot = got_find(&got, slot_vaddr);
            const char *symbol = slot ? symbol_in_slot(object, slot) : NULL;
            instruction->target_name = symbol ? demangle(symbol, style, &self->arena) : NULL;
        }
    }
    pthread_mutex_unlock(&object->lock);
    got_deinit(&got);
}

static void write_texts(struct disassembly *self, struct disassembled_function *function)
{
    bool is_arm64 = function->code.machine == EM_AARCH64;
    struct arm64_disassembler *arm64 = is_arm64 ? arm64_disassembler_create() : NULL;
    if (is_arm64 && !arm64)
        function->fault = "this perfconv was built without capstone, which disassembles arm64";
    for (size_t i = function->first; i < function->first + function->count; i++) {
        struct disassembled_instruction *instruction = &self->instructions.items[i];
        struct span bytes = code_from(function, instruction->place->offset);
        u64 address = instruction->place->address;
        char text[2 * X86_TEXT_SIZE]; /* capstone's texts can be longer than those of x86 */
        if (is_arm64)
            arm64_disassemble(arm64, bytes, address, text, sizeof text);
        instruction->text =
            is_arm64 || x86_disassemble(bytes, object_code_width(&function->code), address, text)
                ? arena_strdup(&self->arena, text)
                : arena_printf(&self->arena, ".byte 0x%02x", bytes.bytes[0]);
    }
    arm64_disassembler_destroy(arm64);
}

void disassembly_finish(struct disassembly *self, struct naming_options options)
{
    vec_foreach (function, &self->functions)
        split_into_instructions(self, function);
    name_unsorted(self->object, options, self->places.items, self->places.count);
    for (size_t i = 0; i < self->instructions.count; i++)
        self->instructions.items[i].place = &self->places.items[i];
    name_targets(self, options.style);
    name_got_targets(self, options.style);
    vec_foreach (function, &self->functions)
        write_texts(self, function);
}

listed_calls object_list_calls(struct object *object, u64 offset)
{
    struct disassembled_function function = {.range = range_of_function(object, offset, 0)};
    listed_calls calls = {0};
    if (read_code(object, &function, offset))
        return calls;
    for (u64 at = function.range.offset; code_from(&function, at).size;) {
        struct disassembled_instruction decoded = decode(&function.code, code_from(&function, at));
        if (decoded.may_call && branch_is_call(object_branch_kind(object, at)))
            vec_push(&calls, {.end_offset = at + decoded.length,
                              .symbol = decoded.has_target
                                            ? object_symbol(object, at + decoded.target_address)
                                            : NULL});
        at += decoded.length;
    }
    return calls;
}
