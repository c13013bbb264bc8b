#include "load/import/hpctoolkit_costs.h"

/* The most that a value of six digits and a sum of such values can be apart, as a share. */
#define ROUNDING 1e-5

/* The costs in and beneath a scope that no value of a scope around it has covered yet. */
struct subtotal {
    u32 scope;
    double amount;
};

typedef VEC(struct subtotal) subtotal_stack;

/* For each scope, the procedure that it is or is in. */
static u32 *find_procedures(const struct hpc_experiment *experiment)
{
    u32 *procedures = NEW_ARRAY(u32, experiment->scopes.count);
    for (u32 i = HPC_ROOT + 1; i < experiment->scopes.count; i++) {
        const struct hpc_scope *scope = &experiment->scopes.items[i];
        procedures[i] = scope->kind == HPC_PROCEDURE ? i : procedures[scope->parent];
    }
    return procedures;
}

/*
 * Takes the subtotals beneath `scope`, which are on top, since scopes are numbered as they begin
 * and have their values as they end. Given `procedures`, sums only those on this side of a call.
 */
static double take_covered(subtotal_stack *stack, u32 scope, const u32 *procedures)
{
    double sum = 0;
    for (; stack->count && vec_last(stack)->scope >= scope; stack->count--) {
        if (!procedures || procedures[vec_last(stack)->scope] == procedures[scope])
            sum += vec_last(stack)->amount;
    }
    return sum;
}

void hpc_keep_own_costs(struct hpc_experiment *experiment, const bool *is_used)
{
    subtotal_stack *stacks = NEW_ARRAY(subtotal_stack, experiment->metrics.count);
    u32 *procedures = find_procedures(experiment);
    size_t kept = 0;
    vec_foreach (value, &experiment->values) {
        if (!is_used[value->metric])
            continue;
        /* The whole run excludes nothing. */
        bool includes =
            experiment->metrics.items[value->metric].is_inclusive || value->scope == HPC_ROOT;
        subtotal_stack *stack = &stacks[value->metric];
        double covered = take_covered(stack, value->scope, includes ? NULL : procedures);
        double own = value->amount - covered, noise = MAX(value->amount, covered) * ROUNDING;

        if (own < -noise && experiment->metrics.items[value->metric].is_inclusive)
            hpc_experiment_add_fault(
                experiment,
                (struct hpc_fault){"an inclusive value is less than the sum of those within it",
                                   .line = experiment->scopes.items[value->scope].xml_line});
        vec_push(stack, {value->scope, own > noise ? value->amount : covered});
        if (own > noise)
            experiment->values.items[kept++] = (struct hpc_value){value->scope, value->metric, own};
    }
    experiment->values.count = kept;

    for (size_t i = 0; i < experiment->metrics.count; i++)
        vec_deinit(&stacks[i]);
    free(stacks);
    free(procedures);
}
