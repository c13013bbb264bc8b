#include "parser/pt/walker.h"

#include "base/containers/prefetch.h"

/* A step's counts have 32 bits, and one packet adds far less than the rest of them. */
#define MOST_IN_A_STEP BIT(30)

#define STRIDE_LIMIT 64
#define SHORT_IDLE 16 /* blocks */

struct pt_block *pt_walker_block_at(struct pt_walker *self, u64 runtime_addr)
{
    struct pt_block *block = pt_blocks_recall(self->blocks, self->scene, self->width, runtime_addr);
    if (block)
        return block;
    struct pt_vantage exec_context = {self->scene, self->width, pt_clock_sure_time(self->clock),
                                      self->clock->tsc};
    return pt_blocks_find(self->blocks, &exec_context, runtime_addr);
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

/* The buffer was last read by the thread that counts its steps. */
static ALWAYS_INLINE void start_step(struct pt_walker *self, struct pt_step *step,
                                     struct pt_block *block, u64 runtime_addr)
{
    prefetch_to_write(step, STEP_PREFETCH_DISTANCE);
    *step = (struct pt_step){.first = block, .runtime_addr = runtime_addr};
    self->has_switched = false;
}

/* Writes down that a block ran. */
static ALWAYS_INLINE void count(struct pt_walker *self, struct pt_block *block, bool branched)
{
    struct pt_steps *steps = self->steps;
    if (block->group != self->open_group || block->group == NO_GROUP) {
        vec_reserve(&steps->list, 1);
        start_step(self, &steps->list.items[steps->list.count++], block, self->runtime_addr);
        self->open_group = block->group;
    }
    struct pt_step *step = vec_last(&steps->list);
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

static ALWAYS_INLINE void push_return(struct pt_walker *self, struct pt_block *call,
                                      u64 runtime_addr)
{
    self->returns[++self->return_top % PT_RETURN_DEPTH] =
        (struct pt_return){runtime_addr + pt_block_size(call), call};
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
        push_return(self, self->block, self->runtime_addr);
    pass(self, self->block->ending != ENDS_PLAINLY);
    if (is_call)
        self->open_group = NO_GROUP;
}

/*
 * Nearly all of a trace is bits that lead through blocks that are linked already. Those are passed
 * in strides, during which the walker's place stays in registers. A stride is the conditions of one
 * group and the jump, call or return after them, and it writes to its step just once.
 */
struct stride {
    struct pt_block *block; /* the next; NULL if it is not linked */
    u64 runtime_addr, bits;
    u32 bit_count;

    struct pt_block *last; /* that was passed; after a return, the call */
    size_t taken;          /* at its end */
    u32 instructions, branches;
};

static ALWAYS_INLINE void stride_over(struct stride *stride, size_t taken)
{
    struct pt_block *block = stride->last = stride->block;
    stride->instructions += block->count;
    stride->branches += stride->taken = taken;
    stride->runtime_addr += (u64)(i64)block->distance[taken];
    stride->block = pt_block_next(block, taken);
}

/* False if they lead out of the group, or use up the bits. */
static ALWAYS_INLINE bool stride_over_conditions(struct stride *stride, u32 keep)
{
    u32 group = stride->block->group;
    while (stride->block->ending == ENDS_CONDITIONALLY) {
        stride_over(stride, stride->bits >> --stride->bit_count & 1);
        if (stride->bit_count == keep || !stride->block || stride->block->group != group ||
            group == NO_GROUP)
            return false;
    }
    return true;
}

/* Why the next bit cannot take the walk through a block, or WALK_DONE. */
static ALWAYS_INLINE enum pt_walk obstacle(const struct pt_walker *self,
                                           const struct pt_block *block, u64 bits, u32 bit_count)
{
    if (block->ending < ENDS_IN_RETURN)
        return WALK_DONE;
    if (block->ending == ENDS_UNREADABLY)
        return WALK_UNREADABLE;
    if (block->ending == ENDS_INDIRECTLY || !self->compresses_returns)
        return WALK_AWAITS_TARGET;
    if (!(bits >> (bit_count - 1) & 1))
        return WALK_MISMATCH;
    return self->return_count ? WALK_DONE : WALK_FORGOT_RETURN;
}

static ALWAYS_INLINE bool can_stride(const struct pt_walker *self, const struct stride *stride)
{
    return !obstacle(self, stride->block, stride->bits, stride->bit_count);
}

static ALWAYS_INLINE void note_stride(struct pt_step *step, const struct stride *stride)
{
    u64 start_of_last = stride->runtime_addr - (u64)(i64)stride->last->distance[stride->taken];
    step->last = stride->last;
    step->span = (i32)(start_of_last + pt_block_size(stride->last) - step->runtime_addr);
    step->instructions += stride->instructions;
    step->branches += stride->branches;
    step->branched = stride->taken;
}

/* Returns the group that the step is still open to. */
static ALWAYS_INLINE u32 take_stride(struct pt_walker *self, struct stride *stride,
                                     struct pt_step *step, u32 keep)
{
    u32 group = stride->block->group;
    stride->instructions = stride->branches = 0;
    if (!stride_over_conditions(stride, keep) || !can_stride(self, stride)) {
        note_stride(step, stride);
        return group;
    }

    enum pt_ending ending = stride->block->ending;
    if (ending == ENDS_IN_RETURN) {
        stride->bit_count--;
        stride_over(stride, true);
        note_stride(step, stride);
        struct pt_return to = pop_return(self);
        stride->runtime_addr = to.runtime_addr;
        stride->block = to.call ? pt_block_next(to.call, false) : NULL;
        stride->last = to.call;
        stride->taken = false;
        return NO_GROUP;
    }
    if (ending == ENDS_IN_CALL)
        push_return(self, stride->block, stride->runtime_addr);
    stride_over(stride, ending != ENDS_PLAINLY);
    note_stride(step, stride);
    return ending == ENDS_IN_CALL ? NO_GROUP : group;
}

/* The next block must have no obstacle. Returns how many strides were taken. */
static ALWAYS_INLINE size_t take_strides(struct pt_walker *self, u32 keep)
{
    struct stride stride = {self->block, self->runtime_addr, self->bits,
                            .bit_count = self->bit_count};
    vec_reserve(&self->steps->list, STRIDE_LIMIT);
    struct pt_step *end = self->steps->list.items + self->steps->list.count;
    u32 open_group = self->open_group;
    size_t count = 0;
    do {
        if (stride.block->group != open_group || open_group == NO_GROUP)
            start_step(self, end++, stride.block, stride.runtime_addr);
        open_group = take_stride(self, &stride, end - 1, keep);
    } while (++count < STRIDE_LIMIT && stride.bit_count > keep && stride.block &&
             !stride.block->role.switches_threads && can_stride(self, &stride));

    self->steps->list.count = end - self->steps->list.items;
    self->open_group = open_group;
    self->bit_count = stride.bit_count;
    self->runtime_addr = stride.runtime_addr;
    self->block = stride.block ? stride.block : link_from(self, stride.last, stride.taken);
    return count;
}

enum pt_walk pt_walker_use_bits(struct pt_walker *self, u32 keep)
{
    for (size_t idle = 0; self->bit_count > keep;) {
        u32 bit_count = self->bit_count;
        enum pt_walk trouble = is_endless(self, idle) ? WALK_MISMATCH : check_block(self);
        trouble = trouble ? trouble : obstacle(self, self->block, self->bits, bit_count);
        if (trouble)
            return trouble;
        size_t strides = take_strides(self, keep);
        idle = self->bit_count == bit_count ? idle + strides : 0;
    }
    if (self->open_group && unlikely(vec_last(&self->steps->list)->instructions > MOST_IN_A_STEP))
        self->open_group = NO_GROUP;
    return WALK_DONE;
}

/* Passes a branch whose target comes from a packet. A return takes an entry off in any case. */
static void pass_indirect(struct pt_walker *self)
{
    if (self->block->kind == KIND_INDIRECT_CALL)
        push_return(self, self->block, self->runtime_addr);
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

/* Skylake gives no target when a direct branch leaves the filtered range, so the filter tells. */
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
    vec_push(&self->steps->marks, self->steps->list.count);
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
