/* The DWARF expressions that unwind tables use. Branches are not among them, so none can loop. */
#include "symbolize/unwind/unwind.h"

#include <dwarf.h>

#define STACK_LIMIT 32

struct machine {
    u64 stack[STACK_LIMIT];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, u64 value)
{
    machine->failed |= machine->depth == STACK_LIMIT;
    if (!machine->failed)
        machine->stack[machine->depth++] = value;
}

static u64 pop(struct machine *machine)
{
    machine->failed |= !machine->depth;
    return machine->failed ? 0 : machine->stack[--machine->depth];
}

static u64 peek(struct machine *machine, u64 below_top)
{
    machine->failed |= below_top >= machine->depth;
    return machine->failed ? 0 : machine->stack[machine->depth - 1 - below_top];
}

static u64 combine(struct machine *machine, u8 code)
{
    u64 b = pop(machine), a = pop(machine);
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
        machine->failed = true;
        return 0;
    }
}

static u64 read_register(struct machine *machine, const struct unwinder *unwinder, u64 number)
{
    u64 value = 0;
    machine->failed |= !unwinder_register(unwinder, number, &value);
    return value;
}

/* What an operation leaves on top of the stack. */
static u64 result_of(struct machine *machine, struct unwinder *unwinder, struct operation op,
                     u64 cfa)
{
    if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31)
        return op.code - DW_OP_lit0;
    if (op.code >= DW_OP_const1u && op.code <= DW_OP_consts)
        return op.operand;
    if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31)
        return read_register(machine, unwinder, op.code - DW_OP_breg0) + op.operand;

    u64 value = 0;
    switch (op.code) {
    case DW_OP_call_frame_cfa:
        return cfa;
    case DW_OP_regx:
        return read_register(machine, unwinder, op.operand);
    case DW_OP_bregx:
        return read_register(machine, unwinder, op.operand) + op.second_operand;
    case DW_OP_plus_uconst:
        return pop(machine) + op.operand;
    case DW_OP_dup:
    case DW_OP_over:
        return peek(machine, op.code == DW_OP_over);
    case DW_OP_deref:
        machine->failed |= !unwinder_read(unwinder, pop(machine), &value);
        return value;
    default:
        return combine(machine, op.code);
    }
}

bool unwinder_evaluate(struct unwinder *unwinder, struct expression expression, u64 cfa,
                       u64 *result, bool *is_value)
{
    struct machine machine = {0};
    *is_value = false;
    for (size_t i = 0; i < expression.count && !machine.failed; i++) {
        struct operation op = expression.operations[i];
        *is_value = op.code == DW_OP_stack_value || op.code == DW_OP_regx;
        if (op.code == DW_OP_drop)
            pop(&machine);
        else if (op.code != DW_OP_stack_value && op.code != DW_OP_nop)
            push(&machine, result_of(&machine, unwinder, op, cfa));
    }
    *result = pop(&machine);
    if (unwinder->arch->word_size == sizeof(u32))
        *result = (u32)*result;
    return !machine.failed;
}
