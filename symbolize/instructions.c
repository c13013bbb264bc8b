#include "symbolize/instructions.h"

#include "base/cursor.h"
#include "base/x86.h"
#include "symbolize/code.h"

#define ARM64_LENGTH 4

static enum branch_kind arm64_kind(struct span code)
{
    /* The masks of br, blr, ret and eret also match their forms with pointer authentication. */
    static const struct {
        u32 mask, bits;
        enum branch_kind kind;
    } forms[] = {
        {0xfc000000, 0x14000000, KIND_JUMP},             /* b */
        {0xfc000000, 0x94000000, KIND_CALL},             /* bl */
        {0xff000000, 0x54000000, KIND_CONDITIONAL},      /* b.cond */
        {0x7c000000, 0x34000000, KIND_CONDITIONAL},      /* cbz, cbnz, tbz, tbnz */
        {0xfefff000, 0xd61f0000, KIND_INDIRECT_JUMP},    /* br */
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

static bool is_x86(const struct object_code *code)
{
    return code->machine == EM_X86_64 || code->machine == EM_386;
}

/* The kernel patches its code as it runs, so its files cannot be trusted for this. */
enum branch_kind object_branch_kind(struct object *object, u64 offset)
{
    if (!object_is_user_elf(object))
        return KIND_UNKNOWN;
    struct object_code code = object_code_at(object, offset, 0);
    struct x86_instruction instruction;
    if (is_x86(&code) && x86_decode(code.bytes, object_code_width(&code), &instruction))
        return instruction.kind;
    return code.machine == EM_AARCH64 ? arm64_kind(code.bytes) : KIND_UNKNOWN;
}

u32 object_instruction(struct object *object, const struct address_lookup *lookup,
                       char text[X86_TEXT_SIZE])
{
    struct object_code code = object_code_at(object, lookup->offset, lookup->jit_load);
    struct x86_instruction instruction;
    if (is_x86(&code) && x86_decode(code.bytes, object_code_width(&code), &instruction) &&
        x86_disassemble(code.bytes, object_code_width(&code), lookup->address, text))
        return instruction.length;
    *text = '\0';
    return code.machine == EM_AARCH64 ? ARM64_LENGTH : 0;
}
