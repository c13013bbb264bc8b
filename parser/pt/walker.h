/*
 * Follows code from block to block as a trace directs, and writes down the steps.
 *
 * The walker never goes ahead of the evidence: it passes an instruction only on the way to one that
 * a packet speaks of. A packet that then does not fit shows that the code is not what ran, and all
 * since the last that did is taken back.
 */
#pragma once

#include "parser/pt/clock.h"
#include "parser/pt/steps.h"

/* The CPU leaves out a return's target only if the call was among this many of the newest. */
#define PT_RETURN_DEPTH 64

enum pt_walk {
    WALK_DONE,
    WALK_AWAITS_TARGET, /* bits are left, and a TIP must come before they can be used */
    WALK_SWITCHES,      /* the next block changes threads; set `has_switched` and call again */
    WALK_UNMAPPED,
    WALK_UNREADABLE,    /* `block` says why */
    WALK_FORGOT_RETURN, /* a compressed return, whose call was not seen */
    WALK_MISMATCH,
};

/* Set the first six and zero the rest. */
struct pt_walker {
    struct pt_blocks *blocks;
    struct pt_steps *steps;
    const struct pt_scene *scene;
    const struct pt_clock *clock;
    bool compresses_returns, spreads_time;

    /* The next instruction. */
    u64 runtime_addr;
    enum x86_width width;
    struct pt_block *block; /* or NULL until it is needed */
    bool has_switched;
    bool has_left; /* tracing ended with a branch out of the filtered range */

    u64 bits; /* of a TNT, still to be used */
    u32 bit_count;

    struct pt_return {
        u64 runtime_addr;
        struct pt_block *call; /* or NULL */
    } returns[PT_RETURN_DEPTH];
    u32 return_top, return_count;

    u32 open_group;  /* the last step takes more blocks of this group; or NO_GROUP */
    size_t proven;   /* the steps that can no longer be taken back */
    size_t unpaid;   /* the first step with instructions that no time has been spread over */
    u32 paid_before; /* how many of its instructions are not among those */
};

void pt_walker_jump(struct pt_walker *walker, u64 runtime_addr, enum x86_width width);

/* The same where tracing begins. */
void pt_walker_enter(struct pt_walker *walker, u64 runtime_addr, enum x86_width width);

/* Uses up `bit_count` bits, leaving `keep` of them. */
enum pt_walk pt_walker_use_bits(struct pt_walker *walker, u32 keep);

/* Goes on through the next branch that needs a TIP, and from there to its target. */
enum pt_walk pt_walker_take_target(struct pt_walker *walker, u64 runtime_addr,
                                   enum x86_width width);

/* Goes on until the next instruction is the one at that address. */
enum pt_walk pt_walker_reach(struct pt_walker *walker, u64 runtime_addr);

/* Goes on through the instruction that ends the tracing. `target` is NULL if it is not known. */
enum pt_walk pt_walker_leave(struct pt_walker *walker, const u64 *target);

/* Adds a mark at the present address, which proves all before it. */
void pt_walker_mark(struct pt_walker *walker, enum pt_step_kind kind, u32 note);

void pt_walker_take_back(struct pt_walker *walker);

/* Spreads these over the instructions since the last call. False if there have been none. */
bool pt_walker_pay(struct pt_walker *walker, u64 nanoseconds, u64 cycles);

/* The instructions so far get no share of what is paid later. */
void pt_walker_write_off(struct pt_walker *walker);

/* For when the addresses may have new meanings. */
void pt_walker_forget_blocks(struct pt_walker *walker);

/* The block at an address, or NULL if nothing is mapped there. */
struct pt_block *pt_walker_block_at(struct pt_walker *walker, u64 runtime_addr);
