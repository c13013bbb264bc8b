#include "tests/tracer/instruction.h"

#include "tests/tracer/fail.h"

#include <Zydis/Zydis.h>

#define ANY_REP (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded, u64 address)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    bool is_near = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
                   decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        if (is_near)
            return CONDITIONAL;
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (is_near)
            return is_direct ? JUMP : INDIRECT_JUMP;
        break;
    case ZYDIS_CATEGORY_CALL:
        if (is_near && is_direct)
            return decoded->raw.imm[0].value.s ? CALL : CALL_TO_NEXT;
        if (is_near)
            return INDIRECT_CALL;
        break;
    case ZYDIS_CATEGORY_RET:
        if (is_near)
            return RETURN;
        break;
    case ZYDIS_CATEGORY_SYSCALL:
        return SYSTEM_CALL;
    case ZYDIS_CATEGORY_INTERRUPT:
        if (decoded->raw.imm[0].value.u == 0x80)
            return SOFTWARE_INTERRUPT;
        break;
    default:
        return decoded->attributes & ANY_REP ? REPEATED : PLAIN;
    }
    fail("cannot trace the %s at %#" PRIx64, ZydisMnemonicGetString(decoded->mnemonic), address);
}

bool instruction_decode(struct instruction *into, u64 address, struct span code, unsigned bits)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder,
                     bits == 64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     bits == 64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &decoded)))
        return false;

    u64 target = address + decoded.length + decoded.raw.imm[0].value.s;
    *into = (struct instruction){.address = address,
                                 .target = bits == 64 ? target : (u32)target,
                                 .length = decoded.length,
                                 .bits = bits,
                                 .kind = kind_of(&decoded, address)};
    return true;
}

bool instruction_can_lead_to(const struct instruction *instruction, u64 address)
{
    switch (instruction->kind) {
    case PLAIN:
    case REPEATED:
        return address == instruction_end(instruction);
    case CONDITIONAL:
        return address == instruction_end(instruction) || address == instruction->target;
    case JUMP:
    case CALL:
    case CALL_TO_NEXT:
        return address == instruction->target;
    default:
        return true;
    }
}
