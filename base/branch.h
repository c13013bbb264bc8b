/* The kinds of branch that a CPU records, and counts of branch stack entries. */
#pragma once

#include "base/base.h"

/* The first fifteen are numbered as in the kernel's branch records. */
enum branch_kind {
    KIND_UNKNOWN,
    KIND_CONDITIONAL,
    KIND_JUMP,
    KIND_INDIRECT_JUMP,
    KIND_CALL,
    KIND_INDIRECT_CALL,
    KIND_RETURN,
    KIND_SYSTEM_CALL,
    KIND_SYSTEM_RETURN,
    KIND_CONDITIONAL_CALL,
    KIND_CONDITIONAL_RETURN,
    KIND_INTERRUPT_RETURN,
    KIND_INTERRUPT,
    KIND_SYSTEM_ERROR,
    KIND_NOT_IN_TRANSACTION,
    KIND_MIXED, /* several branches of different kinds are counted as one */
};

static inline bool branch_is_call(enum branch_kind kind)
{
    return kind == KIND_CALL || kind == KIND_INDIRECT_CALL || kind == KIND_CONDITIONAL_CALL;
}

/* Sums over entries of branch stacks. Not every CPU gives predictions, or cycles. */
struct branch_counts {
    u64 entries;
    u64 with_prediction; /* those that say whether they were predicted */
    u64 mispredicted;
    u64 cycles; /* since the previous branch; 0 if no entry has cycles */
};

static inline void branch_counts_add(struct branch_counts *sum, struct branch_counts more)
{
    sum->entries += more.entries;
    sum->with_prediction += more.with_prediction;
    sum->mispredicted += more.mispredicted;
    sum->cycles += more.cycles;
}
