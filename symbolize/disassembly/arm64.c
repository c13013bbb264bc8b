#include "symbolize/disassembly/arm64.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <stdio.h>

/* Instructions are little-endian, even in a big-endian program. */
static u32 read_instruction(struct span code)
{
    struct cursor cursor = cursor_over(code, HOST_IS_BIG_ENDIAN);
    return cursor_u32(&cursor);
}

bool arm64_branch_displacement(struct span code, i64 *displacement)
{
    static const struct {
        u32 mask, bits;
        unsigned shift, width; /* of the signed field that counts instructions */
    } forms[] = {
        {0x7c000000, 0x14000000, 0, 26}, /* b, bl */
        {0xff000000, 0x54000000, 5, 19}, /* b.cond */
        {0x7e000000, 0x34000000, 5, 19}, /* cbz, cbnz */
        {0x7e000000, 0x36000000, 5, 14}, /* tbz, tbnz */
    };
    u32 instruction = read_instruction(code);
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if ((instruction & forms[i].mask) == forms[i].bits) {
            u64 field = instruction >> forms[i].shift & (BIT(forms[i].width) - 1);
            u64 sign = BIT(forms[i].width - 1);
            *displacement = ((i64)(field ^ sign) - (i64)sign) * ARM64_INSTRUCTION_SIZE;
            return true;
        }
    }
    return false;
}

static void write_directive(struct span code, char *text, size_t text_size)
{
    snprintf(text, text_size, ".inst 0x%08" PRIx32, read_instruction(code));
}

#if __has_include(<capstone/capstone.h>) && !defined(WITHOUT_CAPSTONE)
#include <capstone/capstone.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

struct arm64_disassembler {
    csh handle;
    cs_insn *instruction;
};

struct arm64_disassembler *arm64_disassembler_create(void)
{
    csh handle;
    if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
        return NULL;
    struct arm64_disassembler *self = NEW(struct arm64_disassembler);
    *self = (struct arm64_disassembler){.handle = handle, .instruction = cs_malloc(handle)};
    if (!self->instruction)
        out_of_memory();
    return self;
}

void arm64_disassembler_destroy(struct arm64_disassembler *self)
{
    if (self) {
        cs_free(self->instruction, 1);
        cs_close(&self->handle);
    }
    free(self);
}

void arm64_disassemble(struct arm64_disassembler *self, struct span code, u64 addr, char *text,
                       size_t text_size)
{
    struct span rest = code;
    if (self && cs_disasm_iter(self->handle, &rest.bytes, &rest.size, &addr, self->instruction))
        snprintf(text, text_size, "%s%s%s", self->instruction->mnemonic,
                 *self->instruction->op_str ? " " : "", self->instruction->op_str);
    else
        write_directive(code, text, text_size);
}

#else

struct arm64_disassembler *arm64_disassembler_create(void)
{
    return NULL;
}

void arm64_disassembler_destroy(struct arm64_disassembler *self)
{
    (void)self;
}

void arm64_disassemble(struct arm64_disassembler *self, struct span code, u64 addr, char *text,
                       size_t text_size)
{
    (void)self, (void)addr;
    write_directive(code, text, text_size);
}

#endif
