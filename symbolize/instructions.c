#include "symbolize/instructions.h"

#include "base/cursor.h"
#include "symbolize/locate.h"

#if __has_include(<Zydis/Zydis.h>)
#include <Zydis/Zydis.h>

bool instructions_know_x86(void)
{
    return true;
}

static enum branch_kind x86_kind(struct span code, bool is_64_bit)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder,
                     is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &instruction)))
        return KIND_UNKNOWN;

    bool is_direct = instruction.raw.imm[0].is_relative;
    switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return KIND_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? KIND_JUMP : KIND_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? KIND_CALL : KIND_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return instruction.mnemonic == ZYDIS_MNEMONIC_RET ? KIND_RETURN : KIND_INTERRUPT_RETURN;
    case ZYDIS_CATEGORY_SYSCALL:
        return KIND_SYSTEM_CALL;
    case ZYDIS_CATEGORY_SYSRET:
        return KIND_SYSTEM_RETURN;
    case ZYDIS_CATEGORY_INTERRUPT:
        return KIND_INTERRUPT;
    default:
        return KIND_UNKNOWN;
    }
}

#else

bool instructions_know_x86(void)
{
    return false;
}

static enum branch_kind x86_kind(struct span code, bool is_64_bit)
{
    (void)code;
    (void)is_64_bit;
    return KIND_UNKNOWN;
}

#endif

static enum branch_kind arm64_kind(struct span code)
{
    static const struct {
        u32 mask, bits;
        enum branch_kind kind;
    } forms[] = {
        {0xfc000000, 0x14000000, KIND_JUMP},             /* b */
        {0xfc000000, 0x94000000, KIND_CALL},             /* bl */
        {0xff000000, 0x54000000, KIND_CONDITIONAL},      /* b.cond */
        {0x7c000000, 0x34000000, KIND_CONDITIONAL},      /* cbz, cbnz, tbz, tbnz */
        {0xfefff000, 0xd61f0000, KIND_INDIRECT_JUMP},    /* br; these four also with signatures */
        {0xfefff000, 0xd63f0000, KIND_INDIRECT_CALL},    /* blr */
        {0xfffff000, 0xd65f0000, KIND_RETURN},           /* ret */
        {0xfffff000, 0xd69f0000, KIND_INTERRUPT_RETURN}, /* eret */
        {0xffe0001f, 0xd4000001, KIND_SYSTEM_CALL},      /* svc */
    };
    struct cursor cursor = cursor_over(code, HOST_IS_BIG_ENDIAN);
    u32 instruction = cursor_u32(&cursor);
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if ((instruction & forms[i].mask) == forms[i].bits)
            return forms[i].kind;
    }
    return KIND_UNKNOWN;
}

/* The kernel patches its code as it runs, so its files are not asked. */
enum branch_kind object_branch_kind(struct object *object, u64 offset)
{
    if (object->kind != OBJECT_FILE && object->kind != OBJECT_VDSO)
        return KIND_UNKNOWN;
    pthread_mutex_lock(&object->lock);
    object_locate(object);
    const struct elf_file *file = object->files.code;
    size_t size = 0;
    const char *image = file ? elf_rawfile(file->elf, &size) : NULL;
    pthread_mutex_unlock(&object->lock);
    if (!image || offset >= size)
        return KIND_UNKNOWN;

    struct span code = {(const u8 *)image + offset, size - offset};
    u16 machine = file->header.e_machine;
    if (machine == EM_X86_64 || machine == EM_386)
        return x86_kind(code, machine == EM_X86_64);
    return machine == EM_AARCH64 ? arm64_kind(code) : KIND_UNKNOWN;
}
