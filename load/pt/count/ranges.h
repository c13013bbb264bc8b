/*
 * Gives each branch of a trace the range of code that ran after it, as two neighbours in a branch
 * stack do. Every instruction falls in exactly one range. An interrupt or a system call that is not
 * traced does not end a range, and code that is reached from something untraced gets a branch from
 * "[skipped]".
 */
#pragma once

#include "parser/pt/steps.h"
#include "profile/branch_tables.h"

/* The range that a thread is in. A zeroed one is closed. */
struct open_range {
    bool is_open;
    struct edge_key edge; /* the branch that began it, with the size so far */
    u64 start_addr, next_addr;
};

/* Counts the range, if it is open. */
void open_range_close(struct open_range *range, struct branch_tables *tables);

/* Closes the range, and opens one at `runtime_addr`, which is the target of the branch. */
void open_range_begin(struct open_range *range, struct branch_tables *tables, struct edge_key edge,
                      u64 runtime_addr);

static inline bool open_range_leads_to(const struct open_range *range, const struct pt_step *step)
{
    return range->is_open && range->next_addr == step->runtime_addr;
}

/* Adds a step of code that the range leads to. */
void open_range_extend(struct open_range *range, struct branch_tables *tables,
                       const struct pt_step *step);
