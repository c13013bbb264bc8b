#include "base/x86.h"

#include "base/text.h"

#if __has_include(<Zydis/Zydis.h>) && !defined(WITHOUT_ZYDIS)
#include <Zydis/Zydis.h>

#define MOVE_TO_OPERAND 0x89
#define MOVE_TO_REGISTER 0x8b
#define MOVE_TO_CONTROL 0x22
#define REGISTER_OPERAND 3
#define STACK_POINTER 4
#define PAGE_TABLE_REGISTER 3

bool x86_is_known(void)
{
    return true;
}

static ZydisDecoder decoder_for(enum x86_width width)
{
    ZydisDecoder decoder;
    if (width == X86_64_BIT)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else if (width == X86_32_BIT)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
    return decoder;
}

static enum branch_kind kind_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_XBEGIN: /* these five change the flow only as a fault does */
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_INTO:
    case ZYDIS_MNEMONIC_BOUND:
        return KIND_UNKNOWN;
    case ZYDIS_MNEMONIC_VMLAUNCH:
    case ZYDIS_MNEMONIC_VMRESUME:
        return KIND_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_UIRET:
        return KIND_INTERRUPT_RETURN;
    default:
        break;
    }

    bool is_direct = instruction->raw.imm[0].is_relative;
    bool is_near = instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return KIND_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? KIND_JUMP : KIND_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? KIND_CALL : is_near ? KIND_INDIRECT_CALL : KIND_SYSTEM_CALL;
    case ZYDIS_CATEGORY_RET:
        return instruction->mnemonic == ZYDIS_MNEMONIC_RET && is_near ? KIND_RETURN
                                                                      : KIND_INTERRUPT_RETURN;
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

static bool loads_stack_pointer(const ZydisDecodedInstruction *instruction)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    if (instruction->opcode == MOVE_TO_REGISTER)
        return raw->modrm.reg == STACK_POINTER && !raw->rex.R;
    return instruction->opcode == MOVE_TO_OPERAND && raw->modrm.mod == REGISTER_OPERAND &&
           raw->modrm.rm == STACK_POINTER && !raw->rex.B;
}

/* ERETS and ERETU, the returns of FRED, are newer than some versions of Zydis. */
static bool is_event_return(struct span code)
{
    return span_starts(code, "\xf2\x0f\x01\xca", 4) || span_starts(code, "\xf3\x0f\x01\xca", 4);
}

bool x86_decode(struct span code, enum x86_width width, struct x86_instruction *instruction)
{
    if (is_event_return(code)) {
        *instruction = (struct x86_instruction){.length = 4, .kind = KIND_INTERRUPT_RETURN};
        return true;
    }
    ZydisDecoder decoder = decoder_for(width);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &decoded)))
        return false;

    bool is_move = decoded.mnemonic == ZYDIS_MNEMONIC_MOV;
    *instruction = (struct x86_instruction){
        .length = decoded.length,
        .kind = kind_of(&decoded),
        .displacement = decoded.raw.imm[0].is_relative ? (i32)decoded.raw.imm[0].value.s : 0,
        .loads_stack_pointer = is_move && loads_stack_pointer(&decoded),
        .loads_page_tables = is_move && decoded.opcode == MOVE_TO_CONTROL &&
                             decoded.raw.modrm.reg == PAGE_TABLE_REGISTER,
    };
    return true;
}

bool x86_disassemble(struct span code, enum x86_width width, u64 addr, char text[X86_TEXT_SIZE])
{
    ZydisDecoder decoder = decoder_for(width);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &decoded, operands)))
        return false;

    static const ZydisFormatterProperty paddings[] = {
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING,
    };
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
    for (size_t i = 0; i < ARRAY_SIZE(paddings); i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                                        decoded.operand_count_visible, text,
                                                        X86_TEXT_SIZE, addr, NULL));
}

#else

bool x86_is_known(void)
{
    return false;
}

bool x86_decode(struct span code, enum x86_width width, struct x86_instruction *instruction)
{
    (void)code, (void)width, (void)instruction;
    return false;
}

bool x86_disassemble(struct span code, enum x86_width width, u64 addr, char text[X86_TEXT_SIZE])
{
    (void)code, (void)width, (void)addr, (void)text;
    return false;
}

#endif
