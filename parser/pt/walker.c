#include "parser/pt/walker.h"

#include "base/prefetch.h"

/* A step's counts have 32 bits, and one packet adds far less than the rest of them. */
#define MOST_IN_A_STEP BIT(30)

#define STEP_PREFETCH_DISTANCE (2 * KIB)
#define SHORT_IDLE 16 /* blocks */

struct pt_block *pt_walker_block_at(struct pt_walker *self, u64 runtime_addr)
{
    struct pt_block *block = pt_blocks_recall(self->blocks, self->scene, self->width, runtime_addr);
    if (block)
        return block;
    struct pt_vantage vantage = {self->scene, self->width, pt_clock_sure_time(self->clock),
                                 self->clock->tsc};
    return pt_blocks_find(self->blocks, &vantage, runtime_addr);
}

void pt_walker_jump(struct pt_walker *self, u64 runtime_addr, enum x86_width width)
{
    self->runtime_addr = runtime_addr;
    self->width = width;
    self->block = NULL;
    self->open_group = NO_GROUP;
}

void pt_walker_forget_blocks(struct pt_walker *self)
{
    pt_walker_jump(self, self->runtime_addr, self->width);
    for (size_t i = 0; i < PT_RETURN_DEPTH; i++)
        self->returns[i].call = NULL;
}

/* Finds the block that follows `from`, for which the address has been set, and links the two. */
static __attribute__((noinline)) struct pt_block *link_from(struct pt_walker *self,
                                                            struct pt_block *from, bool taken)
{
    if (self->width == X86_32_BIT || self->width == X86_16_BIT)
        self->runtime_addr = (u32)self->runtime_addr;
    struct pt_block *next = pt_walker_block_at(self, self->runtime_addr);
    if (next && from)
        pt_block_link(from, taken, next);
    return next;
}

/* Makes `block` one that can be passed, or says why it is not. */
static ALWAYS_INLINE enum pt_walk check_block(struct pt_walker *self)
{
    if (unlikely(!self->block) && !(self->block = pt_walker_block_at(self, self->runtime_addr)))
        return WALK_UNMAPPED;
    if (unlikely(self->block->ending == ENDS_UNREADABLY))
        return WALK_UNREADABLE;
    return unlikely(self->block->role.switches_threads) && !self->has_switched ? WALK_SWITCHES
                                                                               : WALK_DONE;
}

static ALWAYS_INLINE void open_step(struct pt_walker *self, struct pt_block *block)
{
    struct pt_steps *steps = self->steps;
    vec_reserve(&steps->list, 1);
    prefetch_to_write(steps->list.items + steps->list.count, STEP_PREFETCH_DISTANCE);
    steps->list.items[steps->list.count++] =
        (struct pt_step){.first = block, .runtime_addr = self->runtime_addr};
    self->open_group = block->group;
    self->has_switched = false;
}

/* Writes down that a block ran. */
static ALWAYS_INLINE void count(struct pt_walker *self, struct pt_block *block, bool branched)
{
    if (block->group != self->open_group || block->group == NO_GROUP)
        open_step(self, block);
    struct pt_step *step = vec_last(&self->steps->list);
    step->last = block;
    step->span = (i32)(self->runtime_addr - step->runtime_addr + pt_block_size(block));
    step->instructions += block->count;
    step->branches += branched;
    step->branched = branched;
}

static ALWAYS_INLINE void pass(struct pt_walker *self, bool taken)
{
    struct pt_block *block = self->block;
    count(self, block, taken);
    self->runtime_addr += (u64)(i64)block->distance[taken];
    self->block = pt_block_next(block, taken);
    if (unlikely(!self->block))
        self->block = link_from(self, block, taken);
}

static ALWAYS_INLINE void push_return(struct pt_walker *self)
{
    self->returns[++self->return_top % PT_RETURN_DEPTH] =
        (struct pt_return){self->runtime_addr + pt_block_size(self->block), self->block};
    self->return_count += self->return_count < PT_RETURN_DEPTH;
}

static ALWAYS_INLINE struct pt_return pop_return(struct pt_walker *self)
{
    self->return_count--;
    return self->returns[self->return_top-- % PT_RETURN_DEPTH];
}

void pt_walker_enter(struct pt_walker *self, u64 runtime_addr, enum x86_width width)
{
    /* A call that left the filtered range has returned unseen. */
    if (self->has_left && self->return_count &&
        self->returns[self->return_top % PT_RETURN_DEPTH].runtime_addr == runtime_addr)
        pop_return(self);
    self->has_left = false;
    self->bit_count = 0;
    pt_walker_jump(self, runtime_addr, width);
}

static ALWAYS_INLINE bool needs_packet(const struct pt_block *block)
{
    return block->ending != ENDS_PLAINLY && block->ending != ENDS_IN_JUMP &&
           block->ending != ENDS_IN_CALL;
}

/* More blocks in a row without a packet than exist can only be a loop that is never left. */
static ALWAYS_INLINE bool is_endless(const struct pt_walker *self, size_t idle)
{
    return idle > SHORT_IDLE &&
           idle > atomic_load_explicit(&self->blocks->store->count, memory_order_relaxed);
}

/* Passes a block that needs no packet. */
static ALWAYS_INLINE void pass_unasked(struct pt_walker *self)
{
    bool is_call = self->block->ending == ENDS_IN_CALL;
    if (is_call)
        push_return(self);
    pass(self, self->block->ending != ENDS_PLAINLY);
    if (is_call)
        self->open_group = NO_GROUP;
}

static ALWAYS_INLINE void pass_compressed_return(struct pt_walker *self)
{
    count(self, self->block, true);
    self->open_group = NO_GROUP;
    struct pt_return to = pop_return(self);
    self->runtime_addr = to.runtime_addr;
    self->block = to.call ? pt_block_next(to.call, 0) : NULL;
    if (unlikely(!self->block))
        self->block = link_from(self, to.call, false);
}

/*
 * Passes a block that ends in a condition. Mostly that leads to another such of its group, so the
 * whole run is passed in registers, with no branch of our own but the one that ends it.
 */
static ALWAYS_INLINE void pass_conditions(struct pt_walker *self, u32 keep)
{
    struct pt_block *block = self->block, *last;
    u32 group = block->group, left = self->bit_count, instructions = 0, branches = 0;
    u64 bits = self->bits, runtime_addr = self->runtime_addr;
    if (group != self->open_group || group == NO_GROUP)
        open_step(self, block);
    keep = group == NO_GROUP ? left - 1 : keep;

    size_t taken;
    do {
        taken = bits >> --left & 1;
        instructions += block->count;
        branches += taken;
        runtime_addr += (u64)(i64)block->distance[taken];
        last = block;
        block = pt_block_next(block, taken);
    } while (left > keep && block && block->ending == ENDS_CONDITIONALLY && block->group == group);

    struct pt_step *step = vec_last(&self->steps->list);
    step->last = last;
    step->span =
        (i32)(runtime_addr - step->runtime_addr) - last->distance[taken] + last->distance[0];
    step->instructions += instructions;
    step->branches += branches;
    step->branched = taken;
    self->bit_count = left;
    self->runtime_addr = runtime_addr;
    self->block = block ? block : link_from(self, last, taken);
}

enum pt_walk pt_walker_use_bits(struct pt_walker *self, u32 keep)
{
    for (size_t idle = 0; self->bit_count > keep;) {
        enum pt_walk trouble = check_block(self);
        if (trouble)
            return trouble;
        if (self->block->ending == ENDS_CONDITIONALLY) {
            pass_conditions(self, keep);
            idle = 0;
        } else if (!needs_packet(self->block)) {
            if (is_endless(self, ++idle))
                return WALK_MISMATCH;
            pass_unasked(self);
        } else if (self->block->ending == ENDS_INDIRECTLY || !self->compresses_returns) {
            return WALK_AWAITS_TARGET;
        } else if (!(self->bits >> --self->bit_count & 1)) {
            return WALK_MISMATCH;
        } else if (self->return_count) {
            pass_compressed_return(self);
            idle = 0;
        } else {
            return WALK_FORGOT_RETURN;
        }
    }
    if (self->open_group && unlikely(vec_last(&self->steps->list)->instructions > MOST_IN_A_STEP))
        self->open_group = NO_GROUP;
    return WALK_DONE;
}

/* Passes a branch whose target comes from a packet. A return takes an entry off in any case. */
static void pass_indirect(struct pt_walker *self)
{
    if (self->block->kind == KIND_INDIRECT_CALL)
        push_return(self);
    else if (self->block->kind == KIND_RETURN && self->return_count)
        pop_return(self);
    count(self, self->block, true);
}

enum pt_walk pt_walker_take_target(struct pt_walker *self, u64 runtime_addr, enum x86_width width)
{
    enum pt_walk trouble;
    for (size_t idle = 0; !(trouble = check_block(self)) && !needs_packet(self->block);) {
        if (is_endless(self, ++idle))
            return WALK_MISMATCH;
        pass_unasked(self);
    }
    if (trouble || self->block->ending == ENDS_CONDITIONALLY)
        return trouble ? trouble : WALK_MISMATCH;
    pass_indirect(self);
    pt_walker_jump(self, runtime_addr, width);
    self->proven = self->steps->list.count;
    return WALK_DONE;
}

/* If the address lies within the block, the block is cut short so that it ends there. */
static enum pt_walk check_block_before(struct pt_walker *self, u64 runtime_addr)
{
    enum pt_walk trouble = check_block(self);
    u64 distance = runtime_addr - self->runtime_addr;
    struct pt_block *part = !trouble && distance < pt_block_size(self->block)
                                ? pt_blocks_cut(self->blocks, self->block, distance)
                                : NULL;
    if (part)
        self->block = part;
    return trouble;
}

enum pt_walk pt_walker_reach(struct pt_walker *self, u64 runtime_addr)
{
    for (size_t idle = 0; self->runtime_addr != runtime_addr;) {
        enum pt_walk trouble = check_block_before(self, runtime_addr);
        if (trouble)
            return trouble;
        if (needs_packet(self->block) || is_endless(self, ++idle))
            return WALK_MISMATCH;
        pass_unasked(self);
    }
    self->open_group = NO_GROUP;
    self->proven = self->steps->list.count;
    return WALK_DONE;
}

/* Skylake gives no target when a direct branch leaves the filtered range, so the filter is asked.
 */
static bool is_outside(const struct pt_walker *self, const u64 *target, bool has_branched)
{
    return target ? self->runtime_addr == *target
                  : has_branched && self->block && self->block->role.is_filtered_out;
}

enum pt_walk pt_walker_leave(struct pt_walker *self, const u64 *target)
{
    bool has_branched = false;
    self->has_left = true;
    for (size_t idle = 0; !is_outside(self, target, has_branched);) {
        enum pt_walk trouble = target ? check_block_before(self, *target) : check_block(self);
        if (trouble)
            return trouble;
        struct pt_block *block = self->block;
        if (block->ending == ENDS_CONDITIONALLY) {
            pass(self, !target || *target != self->runtime_addr + pt_block_size(block));
            return !target || *target == self->runtime_addr ? WALK_DONE : WALK_MISMATCH;
        }
        if (needs_packet(block)) {
            self->has_left = block->kind != KIND_SYSTEM_CALL && block->kind != KIND_INTERRUPT;
            pass_indirect(self);
            break;
        }
        if (is_endless(self, ++idle))
            return WALK_MISMATCH;
        pass_unasked(self);
        if (!target && block->code->loads_page_tables)
            break;
        has_branched = block->ending != ENDS_PLAINLY;
    }
    return WALK_DONE;
}

void pt_walker_mark(struct pt_walker *self, enum pt_step_kind kind, u32 note)
{
    bool has_address = kind == STEP_INTERRUPT || kind == STEP_TRANSACTION || kind == STEP_ABORT;
    struct pt_block *block = has_address ? pt_walker_block_at(self, self->runtime_addr) : NULL;
    vec_push(&self->steps->list,
             {.first = block, .runtime_addr = self->runtime_addr, .note = note, .kind = kind});
    self->open_group = NO_GROUP;
    self->proven = self->steps->list.count;
}

void pt_walker_take_back(struct pt_walker *self)
{
    self->steps->list.count = self->proven;
    self->open_group = NO_GROUP;
    pt_walker_write_off(self);
}

void pt_walker_write_off(struct pt_walker *self)
{
    size_t count = self->steps->list.count;
    self->unpaid = count ? count - 1 : 0;
    self->paid_before = count ? self->steps->list.items[count - 1].instructions : 0;
}

bool pt_walker_pay(struct pt_walker *self, u64 nanoseconds, u64 cycles)
{
    struct pt_step *steps = self->steps->list.items;
    size_t count = self->steps->list.count;
    if (!self->spreads_time && count > self->unpaid + 1 && steps[count - 1].instructions) {
        self->unpaid = count - 1;
        self->paid_before = 0;
    }
    u64 total = 0;
    for (size_t i = self->unpaid; i < count; i++)
        total += steps[i].instructions;
    total -= self->paid_before;

    /* Shares are differences of running totals, so that none of the sum is lost to rounding. */
    double each = total ? 1 / (double)total : 0;
    u64 passed = -(u64)self->paid_before, nanoseconds_paid = 0, cycles_paid = 0;
    for (size_t i = self->unpaid; total && i < count; i++) {
        passed += steps[i].instructions;
        double share = (double)(i64)passed * each;
        u64 nanoseconds_due = passed == total ? nanoseconds : (u64)(share * (double)nanoseconds);
        u64 cycles_due = passed == total ? cycles : (u64)(share * (double)cycles);
        steps[i].nanoseconds += nanoseconds_due - nanoseconds_paid;
        steps[i].cycles += cycles_due - cycles_paid;
        nanoseconds_paid = nanoseconds_due;
        cycles_paid = cycles_due;
    }
    pt_walker_write_off(self);
    return total;
}
