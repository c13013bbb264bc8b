#include "symbolize/unwind/start_up_code.h"

#include "base/cursor.h"
#include "base/text.h"
#include "base/x86.h"
#include "symbolize/functions.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/call_site.h"
#include "symbolize/unwind/fde_ranges.h"

#define START_UP_FUNCTION_LIMIT (4 * KIB)

static bool is_start_up_name(const char *symbol)
{
    static const char *const names[] = {
        "main",
        "__libc_start_main",
        "__libc_start_main_impl",
        "__libc_start_call_main",
        "start_thread",
        "libc_start_main_stage2",
        "execute_native_thread_routine",
        "execute_native_thread_routine_compat",
    };
    size_t size = strcspn(symbol, "@."); /* without a version, or a suffix such as .cold */
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strlen(names[i]) == size && text_starts(symbol, names[i]))
            return true;
    }
    return false;
}

/* Whether std::thread::_M_start_thread() takes a pointer to the address. */
static bool is_std_thread_routine(const struct object *object, u64 elf_vaddr)
{
    vec_foreach (symbol, &object->symbols.functions.symbols) {
        if (!symbol->name || !text_starts(symbol->name, "_ZNSt6thread15_M_start_thread"))
            continue;
        struct cursor code =
            cursor_over(elf_code_at(object->files.code, symbol->start), HOST_IS_BIG_ENDIAN);
        code.left = MIN(code.left, MIN(symbol->end - symbol->start, START_UP_FUNCTION_LIMIT));
        /* Look for a RIP-relative operand: 32 bits that count from the end of the instruction. */
        for (u64 end = symbol->start + sizeof(u32); code.left >= sizeof(u32); end++) {
            struct cursor ahead = code;
            if (end + (u64)(i64)(i32)cursor_u32(&ahead) == elf_vaddr)
                return true;
            cursor_skip(&code, 1);
        }
    }
    return false;
}

/* Whether the code has no return instruction, and makes a system call directly. */
static bool ends_its_thread(const struct elf_file *file, u64 start, u64 end)
{
    static const char call_to_vsyscall[] = "\x65\xff\x15\x10"; /* call *%gs:0x10, on i386 */
    enum x86_width width = file->header.e_machine == EM_386 ? X86_32_BIT : X86_64_BIT;
    struct x86_instruction instruction;
    bool calls_kernel = false;
    for (u64 at = start; at < end; at += instruction.length) {
        struct span code = elf_code_at(file, at);
        if (!x86_decode(code, width, &instruction) || instruction.kind == KIND_RETURN)
            return false;
        calls_kernel |= instruction.kind == KIND_SYSTEM_CALL ||
                        instruction.kind == KIND_INTERRUPT ||
                        span_starts(code, call_to_vsyscall, strlen(call_to_vsyscall));
    }
    return calls_kernel;
}

/*
 * The start-up functions are static, so a stripped library has no symbols for them, and we go by
 * their code. Each calls the program through a pointer. libc's then end the thread, and libstdc++'s
 * is the function that std::thread passes to pthread_create().
 */
static bool looks_like_start_up(struct object *object, u64 offset)
{
    const struct elf_file *file = object->files.code;
    u64 elf_vaddr;
    if (!file || !elf_is_x86(file) || !object_elf_vaddr(object, offset, &elf_vaddr) ||
        call_site_before(file, elf_vaddr + 1).kind != CALL_INDIRECT)
        return false;
    const char *name = path_base(object->path);
    bool is_libc = text_starts(name, "libc.so") || text_starts(name, "libc-") ||
                   text_starts(name, "libpthread");
    if (!is_libc && !text_starts(name, "libstdc++"))
        return false;

    u64 reach = object_function_at(object, offset, 0).valid_size;
    u64 start = object_fde_range(object, elf_vaddr).start;
    if (!is_libc)
        return is_std_thread_routine(object, start);
    return reach < START_UP_FUNCTION_LIMIT && elf_vaddr - start < START_UP_FUNCTION_LIMIT &&
           ends_its_thread(file, start, elf_vaddr + reach);
}

bool is_start_up_frame(struct object *object, u64 offset)
{
    const char *symbol = object_symbol(object, offset);
    return symbol ? is_start_up_name(symbol) : looks_like_start_up(object, offset);
}
