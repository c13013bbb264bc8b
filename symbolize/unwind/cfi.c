#include "symbolize/unwind/cfi.h"

#include "base/containers/hash_trie.h"
#include "symbolize/dwarf/discarded.h"
#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/elf/elf_symbols.h"
#include "symbolize/elf/file_symbols.h"
#include "symbolize/jit/jit.h"
#include "symbolize/locate/locate.h"
#include "symbolize/unwind/arch.h"

#include <dwarf.h>

/* The dynamic linker's entry code has no CFI, and is about this long. */
#define ENTRY_CODE_SIZE 96

#define X86_64_RIP 16 /* its number in DWARF */

#define TYPICAL_RULE_SIZE 256 /* with its saved registers, and what libdw keeps for it */

/* Without a search table, each reader lists all the FDEs for itself, so there are only a few. */
#define READER_LIMIT 8

/* A libdw handle is not thread-safe, so a thread that reads a rule borrows one of these. */
struct rule_reader {
    Dwarf_CFI *eh_frame;
    struct arena arena; /* for the parts of the rules that it has read */
    bool is_busy;
};

struct cached_rule {
    struct trie_node node; /* its key is the offset and the JIT code load */
    struct unwind_rule rule;
};

/* The object's lock guards all of it, but every worker looks for known rules without the lock. */
struct cfi {
    Dwarf_CFI *eh_frame;
    bool tried_debug_frame;
    struct dwarf_file debug_frame;
    struct rule_reader readers[READER_LIMIT];
    struct hash_trie rules;
    size_t rule_count;
    struct arena arena;
};

void cfi_destroy(struct cfi *cfi)
{
    if (cfi->eh_frame)
        dwarf_cfi_end(cfi->eh_frame);
    for (struct rule_reader *reader = cfi->readers; reader < cfi->readers + READER_LIMIT;
         reader++) {
        if (reader->eh_frame)
            dwarf_cfi_end(reader->eh_frame);
        arena_deinit(&reader->arena);
    }
    dwarf_file_close(&cfi->debug_frame);
    arena_deinit(&cfi->arena);
    free(cfi);
}

static void destroy_memo(void *cfi)
{
    cfi_destroy(cfi);
}

static struct cfi *cfi_create(const struct elf_file *code)
{
    struct cfi *cfi = NEW(struct cfi);
    cfi->eh_frame = code ? dwarf_getcfi_elf(code->elf) : NULL;
    return cfi;
}

/*
 * A binary's rules depend only on its files, so they are cached with the file for later recordings.
 */
static struct cfi *cfi_for(struct object *object)
{
    if (object_is_user_elf(object))
        object_locate(object);
    struct elf_file *code = object->files.code;
    if (!code || object->kind != OBJECT_FILE) {
        object->unwind.destroy_cfi = cfi_destroy;
        return cfi_create(code);
    }
    struct elf_memo *memo = elf_file_memo(code, MEMO_CFI, object->files.debug_frame);
    if (!memo->data) {
        memo->data = cfi_create(code);
        memo->destroy = destroy_memo;
    }
    memo->bytes = ((struct cfi *)memo->data)->rule_count * TYPICAL_RULE_SIZE;
    return memo->data;
}

static void open_debug_frame(struct dwarf_file *debug_frame, const struct object_files *files)
{
    if (dwarf_file_open(debug_frame, files->debug_frame, DWARF_FOR_FRAMES))
        hide_discarded_frames(
            debug_frame->dwarf,
            files->symbols ? &file_symbols_of(files->code, files->symbols)->functions : NULL);
}

Dwarf_Frame *object_find_frame(struct object *object, u64 elf_vaddr)
{
    if (!object->unwind.cfi)
        object->unwind.cfi = cfi_for(object);
    struct cfi *cfi = object->unwind.cfi;
    Dwarf_Frame *frame;
    if (cfi->eh_frame && dwarf_cfi_addrframe(cfi->eh_frame, elf_vaddr, &frame) == 0)
        return frame;
    if (!cfi->tried_debug_frame && object->files.debug_frame)
        open_debug_frame(&cfi->debug_frame, &object->files);
    cfi->tried_debug_frame = true;
    Dwarf_CFI *debug_frame = dwarf_getcfi(cfi->debug_frame.dwarf);
    return debug_frame && dwarf_cfi_addrframe(debug_frame, elf_vaddr, &frame) == 0 ? frame : NULL;
}

static struct expression copy_expression(struct arena *arena, const Dwarf_Op *ops, size_t count)
{
    struct operation *operations = arena_alloc(arena, count * sizeof *operations);
    for (size_t i = 0; i < count; i++)
        operations[i] = (struct operation){ops[i].atom, ops[i].number, ops[i].number2};
    return (struct expression){operations, count};
}

static bool read_cfa(struct arena *arena, Dwarf_Frame *frame, struct unwind_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return false;
    if (count == 1 && ops->atom == DW_OP_bregx && ops->number < REGISTER_COUNT) {
        rule->cfa_register = ops->number;
        rule->cfa_offset = (i64)ops->number2;
    } else {
        rule->cfa_expression = copy_expression(arena, ops, count);
    }
    return true;
}

/*
 * libdw reports a register that the CFI does not mention as undefined, although it is usually just
 * unchanged. So we take "undefined" at its word only for the return address, where it marks the
 * outermost frame.
 */
static void read_saved_registers(struct arena *arena, Dwarf_Frame *frame, struct unwind_rule *rule)
{
    struct saved_register saved[REGISTER_COUNT];
    size_t saved_count = 0;
    for (u32 number = 0; number < REGISTER_COUNT; number++) {
        Dwarf_Op room[3], *ops;
        size_t count;
        if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
            continue;
        if (number == rule->return_register) {
            rule->return_is_saved = count;
            rule->kind = !count && ops ? RULE_OUTERMOST : RULE_CFI;
        }
        bool is_cfa =
            count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value;
        if (!count || is_cfa) /* the CFA is already the default for the stack pointer */
            continue;

        i64 offset = count == 2 ? (i64)ops[1].number : 0;
        bool is_plain = ops[0].atom == DW_OP_call_frame_cfa && offset == (i32)offset &&
                        (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst));
        saved[saved_count++] = (struct saved_register){
            .number = number,
            .cfa_offset = is_plain ? (i32)offset : 0,
            .expression = is_plain ? (struct expression){0} : copy_expression(arena, ops, count),
        };
    }
    rule->saved = arena_copy(arena, saved, saved_count * sizeof *saved);
    rule->saved_count = saved_count;
}

static bool read_frame(struct arena *arena, Dwarf_Frame *frame, struct unwind_rule *rule)
{
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    if (return_register < 0 || return_register >= REGISTER_COUNT || !read_cfa(arena, frame, rule))
        return false;
    rule->return_register = return_register;
    read_saved_registers(arena, frame, rule);
    return true;
}

/* Returns NULL if there is no .eh_frame, or if all the readers are busy. */
static struct rule_reader *idle_reader(struct object *object)
{
    struct cfi *cfi = object->unwind.cfi;
    for (size_t i = 0; cfi->eh_frame && i < READER_LIMIT; i++) {
        struct rule_reader *reader = &cfi->readers[i];
        if (!reader->eh_frame)
            reader->eh_frame = dwarf_getcfi_elf(object->files.code->elf);
        if (reader->eh_frame && !reader->is_busy)
            return reader;
    }
    return NULL;
}

/* The object's lock is released meanwhile, so that other threads can read other rules. */
static bool read_from_eh_frame(struct object *object, u64 elf_vaddr, struct unwind_rule *rule)
{
    struct rule_reader *reader = idle_reader(object);
    if (!reader)
        return false;
    reader->is_busy = true;
    pthread_mutex_unlock(&object->lock);
    Dwarf_Frame *frame = NULL;
    bool is_read = dwarf_cfi_addrframe(reader->eh_frame, elf_vaddr, &frame) == 0 &&
                   read_frame(&reader->arena, frame, rule);
    free(frame);
    pthread_mutex_lock(&object->lock);
    reader->is_busy = false;
    return is_read;
}

static bool read_rule(struct object *object, u64 elf_vaddr, struct unwind_rule *rule)
{
    if (read_from_eh_frame(object, elf_vaddr, rule))
        return true;
    Dwarf_Frame *frame = object_find_frame(object, elf_vaddr);
    bool is_read = frame && read_frame(&object->unwind.cfi->arena, frame, rule);
    free(frame);
    return is_read;
}

static bool is_in_plt(const struct elf_file *code, u64 elf_vaddr)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            elf_vaddr - header.sh_addr < header.sh_size)
            return elf_is_plt_section(elf_section_name(code->elf, &header));
    }
    return false;
}

/*
 * _init and _fini have no CFI. On x86-64, their first instruction aligns the stack with one word,
 * and they remove that word just before their last. Returns false for any other code.
 */
static bool describe_init_or_fini(const struct elf_file *code, u64 elf_vaddr,
                                  struct unwind_rule *rule)
{
    static const char endbr64[] = "\xf3\x0f\x1e\xfa";
    static const char *const names[] = {".init", ".fini"};
    for (size_t i = 0; code->header.e_machine == EM_X86_64 && i < ARRAY_SIZE(names); i++) {
        GElf_Shdr header;
        if (!elf_find_section(code->elf, names[i], &header) ||
            elf_vaddr - header.sh_addr >= header.sh_size)
            continue;
        static const struct saved_register return_address = {X86_64_RIP, .cfa_offset = -8};
        u64 at = elf_vaddr - header.sh_addr;
        bool has_endbr = span_starts(elf_code_at(code, header.sh_addr), endbr64, strlen(endbr64));
        bool has_word = at > (has_endbr ? strlen(endbr64) : 0) && at < header.sh_size - 1;
        rule->kind = RULE_CFI;
        rule->cfa_register = arch_x86_64.sp;
        rule->cfa_offset = has_word ? 16 : 8;
        rule->return_register = X86_64_RIP;
        rule->return_is_saved = true;
        rule->saved = &return_address;
        rule->saved_count = 1;
        return true;
    }
    return false;
}

/*
 * glibc ends the CFI of clone() and clone3() just before the system call, since no one rule suits
 * both threads after it. On x86-64, the code that is left out is:
 *
 *     syscall; test %rax, %rax; jl error; jz child; ret
 */
static bool is_in_clone(const struct elf_file *code, u64 elf_vaddr)
{
    static const char before[] = "\x0f\x05\x48\x85\xc0\x7c", after[] = "\x74\x01\xc3";
    size_t after_at = strlen(before) + 1, size = after_at + strlen(after);
    for (size_t back = 0; code->header.e_machine == EM_X86_64 && back < size; back++) {
        if (span_starts(elf_code_at(code, elf_vaddr - back), before, strlen(before)) &&
            span_starts(elf_code_at(code, elf_vaddr - back + after_at), after, strlen(after)))
            return true;
    }
    return false;
}

static struct unwind_rule find_rule(struct object *object, u64 offset)
{
    struct unwind_rule rule = {.kind = RULE_FRAME_POINTER, .cause = CAUSE_NO_UNWIND_INFO};
    if (object->files.dwarf)
        rule.cause = CAUSE_OUTSIDE_UNWIND_INFO;
    const char *name = path_base(object->path);
    rule.in_cpython = text_starts(name, "python") || text_starts(name, "libpython");
    const struct elf_file *code = object->files.code;
    u64 elf_vaddr;
    bool is_in_file = object_elf_vaddr(object, offset, &elf_vaddr);
    if (is_in_file)
        rule.elf_machine = object->files.all.items[0]->header.e_machine;
    else
        code = NULL;
    if (code && rule.elf_machine == EM_386)
        rule.preceding_call = call_site_before(code, elf_vaddr + 1).kind;
    if ((is_in_file && read_rule(object, elf_vaddr, &rule)) ||
        (code && describe_init_or_fini(code, elf_vaddr, &rule)))
        return rule;

    if (code && is_in_plt(code, elf_vaddr))
        rule.kind = RULE_PLT_STUB;
    else if (code && is_in_clone(code, elf_vaddr))
        rule.kind = RULE_CLONE;
    else if (code && code->header.e_entry && elf_vaddr - code->header.e_entry < ENTRY_CODE_SIZE)
        rule.is_entry = true;
    /* A missing binary probably has no frame pointers, and following one would skip callers. */
    if (object->verdict.cause)
        rule = (struct unwind_rule){object->kind == OBJECT_FILE ? RULE_GIVE_UP : RULE_FRAME_POINTER,
                                    .cause = object->verdict.cause};
    rule.in_vdso = object->kind == OBJECT_VDSO;
    return rule;
}

static const struct unwind_rule without_cfi = {RULE_FRAME_POINTER, .cause = CAUSE_NO_UNWIND_INFO};

static const struct unwind_rule generated_without_cfi = {
    RULE_FRAME_POINTER, .cause = CAUSE_NO_UNWIND_INFO, .is_generated = true};

static struct unwind_rule find_jit_rule(struct object *object, const struct jit_unwind_info *info)
{
    struct unwind_rule rule = without_cfi;
    struct jit_unwind_table table;
    Dwarf_Frame *frame = jit_unwind_table_open(&table, info);
    rule.elf_machine = table.elf_machine;
    bool read = frame && read_frame(&object->unwind.cfi->arena, frame, &rule);
    free(frame);
    jit_unwind_table_close(&table);
    return read ? rule : without_cfi;
}

static struct cfi *cfi_of(struct object *object)
{
    if (!object->has_cfi) {
        pthread_mutex_lock(&object->lock);
        if (!object->unwind.cfi)
            object->unwind.cfi = cfi_for(object);
        object->has_cfi = true;
        pthread_mutex_unlock(&object->lock);
    }
    return object->unwind.cfi;
}

const struct unwind_rule *object_unwind_rule(struct object *object, u64 offset, u32 jit_load)
{
    struct jit_unwind_info jit_info = {0};
    if (object->kind == OBJECT_JIT)
        jit_info = jit_code_unwind_info(object->jit, offset, jit_load);
    if (!object_is_user_elf(object) && !jit_info.eh_frame.size)
        return object->kind == OBJECT_JIT ? &generated_without_cfi : &without_cfi;

    struct cfi *cfi = cfi_of(object);
    struct trie_key key = {offset, jit_load};
    struct cached_rule *cached = hash_trie_find(&cfi->rules, key);
    if (cached)
        return &cached->rule;

    pthread_mutex_lock(&object->lock);
    struct cached_rule found = {.node.key = key,
                                .rule = jit_info.eh_frame.size ? find_jit_rule(object, &jit_info)
                                                               : find_rule(object, offset)};
    cached = hash_trie_add(&cfi->rules, arena_copy(&cfi->arena, &found, sizeof found));
    cfi->rule_count++;
    pthread_mutex_unlock(&object->lock);
    return &cached->rule;
}
