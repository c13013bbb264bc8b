/* The user frames that a call chain lacks: unwound from a stack copy, or read from branches. */
#pragma once

#include "load/perf/stacks/stack_builder.h"

/*
 * Completes builder->frames, whose user frames begin at `first_user`. Returns why the result is
 * cut: `chain_cut` if the chain's own frames still stand. Otherwise builder->mark is cleared.
 */
enum cause add_user_frames(struct stack_builder *builder, const struct perf_sample *sample,
                           const struct exec_context *exec_context, size_t first_user,
                           enum cause chain_cut);
