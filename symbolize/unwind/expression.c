/*
 * Evaluates the DWARF expressions in CFI. DW_OP_bra and DW_OP_skip are not supported, so an
 * expression cannot loop.
 */
#include "symbolize/unwind/unwind.h"

#include <dwarf.h>

#define STACK_LIMIT 32

struct evaluator {
    u64 stack[STACK_LIMIT];
    size_t depth;
    bool failed;
};

static void push(struct evaluator *evaluator, u64 value)
{
    evaluator->failed |= evaluator->depth == STACK_LIMIT;
    if (!evaluator->failed)
        evaluator->stack[evaluator->depth++] = value;
}

static u64 pop(struct evaluator *evaluator)
{
    evaluator->failed |= !evaluator->depth;
    return evaluator->failed ? 0 : evaluator->stack[--evaluator->depth];
}

static u64 peek(struct evaluator *evaluator, u64 below_top)
{
    evaluator->failed |= below_top >= evaluator->depth;
    return evaluator->failed ? 0 : evaluator->stack[evaluator->depth - 1 - below_top];
}

static u64 apply_binary(struct evaluator *evaluator, u8 code)
{
    u64 b = pop(evaluator), a = pop(evaluator);
    switch (code) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_ge:
        return (i64)a >= (i64)b;
    case DW_OP_gt:
        return (i64)a > (i64)b;
    case DW_OP_le:
        return (i64)a <= (i64)b;
    case DW_OP_lt:
        return (i64)a < (i64)b;
    default:
        evaluator->failed = true;
        return 0;
    }
}

static u64 read_register(struct evaluator *evaluator, const struct unwinder *unwinder, u64 number)
{
    u64 value = 0;
    evaluator->failed |= !unwinder_register(unwinder, number, &value);
    return value;
}

/* What an operation leaves on top of the stack. */
static u64 result_of(struct evaluator *evaluator, struct unwinder *unwinder, struct operation op,
                     u64 cfa)
{
    if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31)
        return op.code - DW_OP_lit0;
    if (op.code >= DW_OP_const1u && op.code <= DW_OP_consts)
        return op.operand;
    if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31)
        return read_register(evaluator, unwinder, op.code - DW_OP_breg0) + op.operand;

    u64 value = 0;
    switch (op.code) {
    case DW_OP_call_frame_cfa:
        return cfa;
    case DW_OP_regx:
        return read_register(evaluator, unwinder, op.operand);
    case DW_OP_bregx:
        return read_register(evaluator, unwinder, op.operand) + op.second_operand;
    case DW_OP_plus_uconst:
        return pop(evaluator) + op.operand;
    case DW_OP_dup:
    case DW_OP_over:
        return peek(evaluator, op.code == DW_OP_over);
    case DW_OP_deref:
        evaluator->failed |= !unwinder_read(unwinder, pop(evaluator), &value);
        return value;
    default:
        return apply_binary(evaluator, op.code);
    }
}

bool unwinder_evaluate(struct unwinder *unwinder, struct expression expression, u64 cfa,
                       u64 *result, bool *is_value)
{
    struct evaluator evaluator = {0};
    *is_value = false;
    for (size_t i = 0; i < expression.count && !evaluator.failed; i++) {
        struct operation op = expression.operations[i];
        *is_value = op.code == DW_OP_stack_value || op.code == DW_OP_regx;
        if (op.code == DW_OP_drop)
            pop(&evaluator);
        else if (op.code != DW_OP_stack_value && op.code != DW_OP_nop)
            push(&evaluator, result_of(&evaluator, unwinder, op, cfa));
    }
    *result = pop(&evaluator);
    if (unwinder->arch->word_size == sizeof(u32))
        *result = (u32)*result;
    return !evaluator.failed;
}
