/*
 * Gives each scope of an experiment a stack in the profile.
 *
 * A procedure begins a location. Inlined functions and loops are further frames of that location,
 * so whatever leaves out inlined frames leaves out loops too. Calls and statements are no frames;
 * they give the line of the frame that they are in.
 */
#pragma once

#include "load/options.h"
#include "parser/hpctoolkit/hpctoolkit.h"

struct hpc_stacks;

/* Borrows all that it is given. `directory` is the database's, or NULL. */
struct hpc_stacks *hpc_stacks_create(struct profile *profile,
                                     const struct hpc_experiment *experiment, const char *directory,
                                     const struct load_options *options);
void hpc_stacks_destroy(struct hpc_stacks *stacks);

/* The stack for a scope's own cost. */
u32 hpc_stack_of(struct hpc_stacks *stacks, u32 scope);

/* The stack for the cost of what was within a scope, but could not be read. */
u32 hpc_stack_of_unread(struct hpc_stacks *stacks, u32 scope);
