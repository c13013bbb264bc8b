#include "parser/pt/walker.h"

#include "base/containers/prefetch.h"

/*
 * A step is closed at this size. Its counts have 32 bits, and one packet cannot overflow the rest.
 */
#define STEP_INSTRUCTION_LIMIT BIT(30)

#define STRIDE_LIMIT 64
#define MIN_ENDLESS_BLOCKS 16 /* blocks */

void pt_walker_init(struct pt_walker *self, struct pt_steps *steps,
                    const struct pt_exec_context *exec_context, const struct pt_clock *clock,
                    const struct pt_settings *settings)
{
    *self = (struct pt_walker){
        .steps = steps,
        .exec_context = exec_context,
        .clock = clock,
        .compresses_returns = settings->compresses_returns,
        .times_each_step = settings->times_each_step,
        .width = WIDTH_FROM_FILE,
    };
}

void pt_walker_begin(struct pt_walker *self, struct pt_block_cache *cache)
{
    pt_steps_clear(self->steps);
    self->cache = cache;
    self->confirmed = 0;
    pt_walker_reset_time(self);
}

struct pt_block *pt_walker_block_at(struct pt_walker *self, u64 runtime_addr)
{
    struct pt_block *block =
        pt_block_cache_lookup(self->cache, self->exec_context, self->width, runtime_addr);
    if (block)
        return block;
    struct pt_block_query query = {self->exec_context, self->width,
                                   pt_clock_coarse_time(self->clock), self->clock->tsc};
    return pt_block_cache_find(self->cache, &query, runtime_addr);
}

void pt_walker_forget_blocks(struct pt_walker *self)
{
    pt_walker_jump(self, self->runtime_addr, self->width);
    for (size_t i = 0; i < PT_RETURN_DEPTH; i++)
        self->returns[i].call = NULL;
}

/* Finds the block at the current address, and links it as the successor of `from`. */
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

/* Finds the current block if need be. Returns WALK_DONE if the walk can enter it. */
static ALWAYS_INLINE enum pt_walk_status check_block(struct pt_walker *self)
{
    if (unlikely(!self->block) && !(self->block = pt_walker_block_at(self, self->runtime_addr)))
        return WALK_UNMAPPED;
    if (unlikely(self->block->ending == ENDS_UNREADABLE))
        return WALK_UNREADABLE;
    return unlikely(self->block->info.switches_threads) && !self->has_switched ? WALK_SWITCHES
                                                                               : WALK_DONE;
}

/* The list's memory was last read by the consumer's thread, so it is not in this core's cache. */
static ALWAYS_INLINE void start_step(struct pt_walker *self, struct pt_step *step,
                                     struct pt_block *block, u64 runtime_addr)
{
    prefetch_to_write(step, STEP_PREFETCH_DISTANCE);
    *step = (struct pt_step){.first = block, .runtime_addr = runtime_addr};
    self->has_switched = false;
}

/* Adds a block to the last step, or starts a new step with it. */
static ALWAYS_INLINE void record_block(struct pt_walker *self, struct pt_block *block,
                                       bool branched)
{
    struct pt_steps *steps = self->steps;
    if (block->group != self->open_group) {
        vec_reserve(&steps->list, 1);
        start_step(self, &steps->list.items[steps->list.count++], block, self->runtime_addr);
        self->open_group = pt_block_open_group(block);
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
    record_block(self, block, taken);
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

void pt_walker_enable(struct pt_walker *self, u64 runtime_addr, enum x86_width width)
{
    /* If tracing resumes after a call out of the filtered range, that call has returned. */
    if (self->has_left_filter && self->return_count &&
        self->returns[self->return_top % PT_RETURN_DEPTH].runtime_addr == runtime_addr)
        pop_return(self);
    self->has_left_filter = false;
    self->bit_count = 0;
    pt_walker_jump(self, runtime_addr, width);
}

static ALWAYS_INLINE bool needs_packet(const struct pt_block *block)
{
    return block->ending != ENDS_WITHOUT_BRANCH && block->ending != ENDS_IN_JUMP &&
           block->ending != ENDS_IN_CALL;
}

/* A walk that passes more blocks than exist without using a packet is in an infinite loop. */
static ALWAYS_INLINE bool is_endless(const struct pt_walker *self, size_t without_packet)
{
    return without_packet > MIN_ENDLESS_BLOCKS &&
           without_packet > atomic_load_explicit(&self->cache->store->count, memory_order_relaxed);
}

/* Passes a block that needs no packet. */
static ALWAYS_INLINE void pass_direct(struct pt_walker *self)
{
    bool is_call = self->block->ending == ENDS_IN_CALL;
    if (is_call)
        push_return(self, self->block, self->runtime_addr);
    pass(self, self->block->ending != ENDS_WITHOUT_BRANCH);
    if (is_call)
        self->open_group = NO_GROUP;
}

/*
 * The fast path. Nearly all of a trace is TNT bits that lead through blocks that are already
 * linked. Those blocks are passed in strides, during which the walker's state stays in registers. A
 * stride is a run of conditional branches in one group, with the jump, call or return that ends it.
 * It updates its step only once.
 */
struct stride {
    struct pt_block *block; /* the next block, or NULL if it is not linked */
    u64 runtime_addr, bits;
    u32 bit_count;

    struct pt_block *last; /* the last block passed; after a return, that of the call */
    size_t taken;          /* whether the branch at its end was taken */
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

/* Returns false if the branches lead out of the group, or use up the bits. */
static ALWAYS_INLINE bool stride_over_conditions(struct stride *stride, u32 keep)
{
    u32 group = pt_block_open_group(stride->block);
    while (stride->block->ending == ENDS_IN_CONDITIONAL) {
        stride_over(stride, stride->bits >> --stride->bit_count & 1);
        if (stride->bit_count == keep || !stride->block || stride->block->group != group)
            return false;
    }
    return true;
}

/* Returns why TNT bits cannot take the walk through the block, or WALK_DONE if they can. */
static ALWAYS_INLINE enum pt_walk_status
obstacle(const struct pt_walker *self, const struct pt_block *block, u64 bits, u32 bit_count)
{
    if (block->ending < ENDS_IN_RETURN)
        return WALK_DONE;
    if (block->ending == ENDS_UNREADABLE)
        return WALK_UNREADABLE;
    if (block->ending == ENDS_IN_INDIRECT || !self->compresses_returns)
        return WALK_AWAITS_TARGET;
    if (!(bits >> (bit_count - 1) & 1))
        return WALK_MISMATCH;
    return self->return_count ? WALK_DONE : WALK_NO_RETURN_ADDRESS;
}

static ALWAYS_INLINE bool can_stride(const struct pt_walker *self, const struct stride *stride)
{
    return !obstacle(self, stride->block, stride->bits, stride->bit_count);
}

static ALWAYS_INLINE void add_stride_to_step(struct pt_step *step, const struct stride *stride)
{
    u64 start_of_last = stride->runtime_addr - (u64)(i64)stride->last->distance[stride->taken];
    step->last = stride->last;
    step->span = (i32)(start_of_last + pt_block_size(stride->last) - step->runtime_addr);
    step->instructions += stride->instructions;
    step->branches += stride->branches;
    step->branched = stride->taken;
}

/* Returns the group whose blocks can still be added to the step, or NO_GROUP. */
static ALWAYS_INLINE u32 take_stride(struct pt_walker *self, struct stride *stride,
                                     struct pt_step *step, u32 keep)
{
    u32 group = pt_block_open_group(stride->block);
    stride->instructions = stride->branches = 0;
    if (!stride_over_conditions(stride, keep) || !can_stride(self, stride)) {
        add_stride_to_step(step, stride);
        return group;
    }

    enum pt_ending ending = stride->block->ending;
    if (ending == ENDS_IN_RETURN) {
        stride->bit_count--;
        stride_over(stride, true);
        add_stride_to_step(step, stride);
        struct pt_return to = pop_return(self);
        stride->runtime_addr = to.runtime_addr;
        stride->block = to.call ? pt_block_next(to.call, false) : NULL;
        stride->last = to.call;
        stride->taken = false;
        return NO_GROUP;
    }
    if (ending == ENDS_IN_CALL)
        push_return(self, stride->block, stride->runtime_addr);
    stride_over(stride, ending != ENDS_WITHOUT_BRANCH);
    add_stride_to_step(step, stride);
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
        if (stride.block->group != open_group)
            start_step(self, end++, stride.block, stride.runtime_addr);
        open_group = take_stride(self, &stride, end - 1, keep);
    } while (++count < STRIDE_LIMIT && stride.bit_count > keep && stride.block &&
             !stride.block->info.switches_threads && can_stride(self, &stride));

    self->steps->list.count = end - self->steps->list.items;
    self->open_group = open_group;
    self->bit_count = stride.bit_count;
    self->runtime_addr = stride.runtime_addr;
    self->block = stride.block ? stride.block : link_from(self, stride.last, stride.taken);
    return count;
}

enum pt_walk_status pt_walker_take_tnt(struct pt_walker *self, u32 keep)
{
    for (size_t without_packet = 0; self->bit_count > keep;) {
        u32 bit_count = self->bit_count;
        enum pt_walk_status status =
            is_endless(self, without_packet) ? WALK_MISMATCH : check_block(self);
        status = status ? status : obstacle(self, self->block, self->bits, bit_count);
        if (status)
            return status;
        size_t strides = take_strides(self, keep);
        without_packet = self->bit_count == bit_count ? without_packet + strides : 0;
    }
    if (self->open_group &&
        unlikely(vec_last(&self->steps->list)->instructions > STEP_INSTRUCTION_LIMIT))
        self->open_group = NO_GROUP;
    return WALK_DONE;
}

/* Passes a branch whose target is in a TIP. An uncompressed return pops a return address too. */
static void pass_indirect(struct pt_walker *self)
{
    if (self->block->kind == KIND_INDIRECT_CALL)
        push_return(self, self->block, self->runtime_addr);
    else if (self->block->kind == KIND_RETURN && self->return_count)
        pop_return(self);
    record_block(self, self->block, true);
}

enum pt_walk_status pt_walker_take_tip(struct pt_walker *self, u64 runtime_addr,
                                       enum x86_width width)
{
    enum pt_walk_status status;
    for (size_t without_packet = 0; !(status = check_block(self)) && !needs_packet(self->block);) {
        if (is_endless(self, ++without_packet))
            return WALK_MISMATCH;
        pass_direct(self);
    }
    if (status || self->block->ending == ENDS_IN_CONDITIONAL)
        return status ? status : WALK_MISMATCH;
    pass_indirect(self);
    pt_walker_jump(self, runtime_addr, width);
    self->confirmed = self->steps->list.count;
    return WALK_DONE;
}

/* Like check_block(), but if the address is inside the block, shortens the block to end there. */
static enum pt_walk_status check_block_before(struct pt_walker *self, u64 runtime_addr)
{
    enum pt_walk_status status = check_block(self);
    u64 distance = runtime_addr - self->runtime_addr;
    struct pt_block *prefix = !status && distance < pt_block_size(self->block)
                                  ? pt_block_cache_prefix(self->cache, self->block, distance)
                                  : NULL;
    if (prefix)
        self->block = prefix;
    return status;
}

enum pt_walk_status pt_walker_run_to(struct pt_walker *self, u64 runtime_addr)
{
    for (size_t without_packet = 0; self->runtime_addr != runtime_addr;) {
        enum pt_walk_status status = check_block_before(self, runtime_addr);
        if (status)
            return status;
        if (needs_packet(self->block) || is_endless(self, ++without_packet))
            return WALK_MISMATCH;
        pass_direct(self);
    }
    self->open_group = NO_GROUP;
    self->confirmed = self->steps->list.count;
    return WALK_DONE;
}

/*
 * Skylake's TIP.PGD has no IP when a direct branch leaves the filtered range, so the filter's
 * ranges decide then.
 */
static bool has_reached_untraced_code(const struct pt_walker *self, const u64 *target,
                                      bool has_branched)
{
    return target ? self->runtime_addr == *target
                  : has_branched && self->block && self->block->info.is_filtered_out;
}

enum pt_walk_status pt_walker_disable(struct pt_walker *self, const u64 *target)
{
    bool has_branched = false;
    self->has_left_filter = true;
    for (size_t without_packet = 0; !has_reached_untraced_code(self, target, has_branched);) {
        enum pt_walk_status status = target ? check_block_before(self, *target) : check_block(self);
        if (status)
            return status;
        struct pt_block *block = self->block;
        if (block->ending == ENDS_IN_CONDITIONAL) {
            pass(self, !target || *target != self->runtime_addr + pt_block_size(block));
            return !target || *target == self->runtime_addr ? WALK_DONE : WALK_MISMATCH;
        }
        if (needs_packet(block)) {
            self->has_left_filter =
                block->kind != KIND_SYSTEM_CALL && block->kind != KIND_INTERRUPT;
            pass_indirect(self);
            break;
        }
        if (is_endless(self, ++without_packet))
            return WALK_MISMATCH;
        pass_direct(self);
        if (!target && block->code->loads_page_tables)
            break;
        has_branched = block->ending != ENDS_WITHOUT_BRANCH;
    }
    return WALK_DONE;
}

void pt_walker_mark(struct pt_walker *self, enum pt_step_kind kind, u32 index)
{
    bool has_address = kind == STEP_INTERRUPT || kind == STEP_TRANSACTION || kind == STEP_ABORT;
    struct pt_block *block = has_address ? pt_walker_block_at(self, self->runtime_addr) : NULL;
    vec_push(&self->steps->marks, self->steps->list.count);
    vec_push(&self->steps->list,
             {.first = block, .runtime_addr = self->runtime_addr, .index = index, .kind = kind});
    self->open_group = NO_GROUP;
    self->confirmed = self->steps->list.count;
}

void pt_walker_roll_back(struct pt_walker *self)
{
    self->steps->list.count = self->confirmed;
    self->open_group = NO_GROUP;
    pt_walker_reset_time(self);
}

void pt_walker_reset_time(struct pt_walker *self)
{
    size_t count = self->steps->list.count;
    self->first_untimed = count ? count - 1 : 0;
    self->already_timed = count ? self->steps->list.items[count - 1].instructions : 0;
}

bool pt_walker_distribute_time(struct pt_walker *self, u64 nanoseconds, u64 cycles)
{
    struct pt_step *steps = self->steps->list.items;
    size_t count = self->steps->list.count;
    if (!self->times_each_step && count > self->first_untimed + 1 &&
        steps[count - 1].instructions) {
        self->first_untimed = count - 1;
        self->already_timed = 0;
    }
    u64 total = 0;
    for (size_t i = self->first_untimed; i < count; i++)
        total += steps[i].instructions;
    total -= self->already_timed;

    struct pt_interval interval = {total ? 1 / (double)total : 0, nanoseconds, cycles};
    bool keeps_interval = self->times_each_step && self->steps->repeats;
    struct pt_duration before = {0};
    u64 passed = -(u64)self->already_timed;
    for (struct pt_step *step = steps + self->first_untimed; total && step < steps + count;
         step++) {
        if (keeps_interval && step->kind == STEP_REPEAT && passed < total) {
            step->earlier_instructions = passed;
            step->interval = self->steps->intervals.count;
        }
        passed += step->instructions;
        struct pt_duration so_far = passed == total ? (struct pt_duration){nanoseconds, cycles}
                                                    : pt_interval_so_far(&interval, passed);
        step->nanoseconds += so_far.nanoseconds - before.nanoseconds;
        step->cycles += so_far.cycles - before.cycles;
        before = so_far;
    }
    if (keeps_interval)
        vec_push(&self->steps->intervals, interval);
    pt_walker_reset_time(self);
    return total;
}
