/*
 * Walks through code from block to block as a trace's packets direct, and appends the steps.
 *
 * parser/pt/flow reads the packets, and calls the walker for each TNT, TIP, FUP and TIP.PGD. The
 * walker stops at the instruction that the packet describes, so it never runs ahead of the trace.
 * A TIP or a FUP that fits the code confirms the steps before it. A packet that does not fit shows
 * that the image is not the code that ran, and the caller can then roll back to the last confirmed
 * step.
 *
 * The walker owns no memory. A call that stops early returns the reason, and can be repeated once
 * the caller has dealt with it.
 */
#pragma once

#include "parser/pt/settings.h"
#include "parser/pt/steps.h"

/* The CPU compresses a return only if its call is among this many of the most recent. */
#define PT_RETURN_DEPTH 64

enum pt_walk_status {
    WALK_DONE,
    WALK_AWAITS_TARGET,     /* TNT bits are left over, but the next branch needs a (deferred) TIP */
    WALK_SWITCHES,          /* a context switch is next; set `has_switched` and call again */
    WALK_UNMAPPED,          /* nothing is mapped at `runtime_addr` */
    WALK_UNREADABLE,        /* the code there cannot be read; `block` has the cause */
    WALK_NO_RETURN_ADDRESS, /* a return was compressed, but its call was not seen */
    WALK_MISMATCH,          /* the packet does not fit the code */
};

struct pt_walker {
    struct pt_block_cache *cache;
    struct pt_steps *steps;
    const struct pt_exec_context *exec_context;
    const struct pt_clock *clock;
    bool compresses_returns, times_each_step;

    /* The next instruction. */
    u64 runtime_addr;
    enum x86_width width;
    struct pt_block *block; /* or NULL until it is needed */
    bool has_switched;
    bool has_left_filter; /* tracing was disabled by a branch out of the filtered range */

    u64 bits; /* the low `bit_count` bits are the unused ones of a TNT, the oldest highest */
    u32 bit_count;

    /* A ring of return addresses, which mirrors the one that the CPU keeps for compression. */
    struct pt_return {
        u64 runtime_addr;
        struct pt_block *call; /* or NULL */
    } returns[PT_RETURN_DEPTH];
    u32 return_top, return_count;

    u32 open_group;       /* blocks of this group are added to the last step; or NO_GROUP */
    size_t confirmed;     /* how many steps can no longer be rolled back */
    size_t first_untimed; /* the first step that may have instructions without a share of time */
    u32 already_timed;    /* how many instructions of that step have had their share */
};

/* The steps, the context and the clock are borrowed. Call pt_walker_begin() before walking. */
void pt_walker_init(struct pt_walker *walker, struct pt_steps *steps,
                    const struct pt_exec_context *exec_context, const struct pt_clock *clock,
                    const struct pt_settings *settings);

/* Empties the steps, and looks up blocks in the calling thread's `cache` from now on. */
void pt_walker_begin(struct pt_walker *walker, struct pt_block_cache *cache);

/* Moves to an address without running any code. */
static inline void pt_walker_jump(struct pt_walker *walker, u64 runtime_addr, enum x86_width width)
{
    walker->runtime_addr = runtime_addr;
    walker->width = width;
    walker->block = NULL;
    walker->open_group = NO_GROUP;
}

/* Moves to the address at which tracing starts or resumes, and drops any unused TNT bits. */
void pt_walker_enable(struct pt_walker *walker, u64 runtime_addr, enum x86_width width);

/* For a TNT, which the caller has put in `bits`: walks until only `keep` of its bits are left. */
enum pt_walk_status pt_walker_take_tnt(struct pt_walker *walker, u32 keep);

/* For a TIP: walks through the next branch that needs one, and moves to its target. */
enum pt_walk_status pt_walker_take_tip(struct pt_walker *walker, u64 runtime_addr,
                                       enum x86_width width);

/* For a FUP: walks until the next instruction is the one at that address. */
enum pt_walk_status pt_walker_run_to(struct pt_walker *walker, u64 runtime_addr);

/* For a TIP.PGD: walks through the instruction that disabled tracing. `target` may be NULL. */
enum pt_walk_status pt_walker_disable(struct pt_walker *walker, const u64 *target);

/*
 * Appends a mark (a step that is not code, such as an interrupt or a gap) at the current address,
 * and confirms all the steps before it. steps.h says what `index` refers to for each kind.
 */
void pt_walker_mark(struct pt_walker *walker, enum pt_step_kind kind, u32 index);

/* Removes the steps that have not been confirmed. */
void pt_walker_roll_back(struct pt_walker *walker);

/*
 * Divides the time and the cycles evenly among the instructions that have had no share yet. Without
 * `times_each_step`, the last step gets it all if it is code. Returns false if there are no such
 * instructions.
 */
bool pt_walker_distribute_time(struct pt_walker *walker, u64 nanoseconds, u64 cycles);

/* Excludes the instructions so far from the next distribution of time. */
void pt_walker_reset_time(struct pt_walker *walker);

/*
 * Forgets the current block and the blocks in the ring of return addresses, so that they are looked
 * up again. Call it when the address space changes.
 */
void pt_walker_forget_blocks(struct pt_walker *walker);

/* Returns the block at an address, or NULL if nothing is mapped there. */
struct pt_block *pt_walker_block_at(struct pt_walker *walker, u64 runtime_addr);
