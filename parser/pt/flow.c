#include "parser/pt/flow.h"

#include "parser/pt/repeats.h"

/* If PSBs are far apart, a chunk's steps are returned in batches of about this many. */
#define STEP_LIMIT 200000

/* Room for a step is reserved for each of these bytes. */
#define REPEATED_AT_ONCE 256

struct pt_retry {
    struct pt_flow flow;
    size_t steps, marks, context_changes, gaps;
    u64 segments, uncertain_regions;
};

void pt_flow_init(struct pt_flow *self, const struct pt_chunk *chunk, u32 buffer,
                  const struct pt_settings *settings, struct pt_steps *steps)
{
    *self =
        (struct pt_flow){.chunk = chunk, .exec_context = {.buffer = buffer, .timeslice = NO_ID}};
    pt_reader_init(&self->reader, (struct span){(const u8 *)chunk->bytes.bytes, chunk->bytes.size});
    pt_clock_init(&self->clock, &settings->rates, chunk->reference);
    pt_walker_init(&self->walker, steps, &self->exec_context, &self->clock, settings);
}

void pt_flow_deinit(struct pt_flow *self)
{
    free(self->retry);
    self->retry = NULL;
}

static size_t position(const struct pt_flow *self)
{
    return self->reader.at - (const u8 *)self->chunk->bytes.bytes;
}

/* Time. */

static u64 earliest_time(const struct pt_flow *self)
{
    /* A time computed from cycles can be too late, so cycles are used only if there are no MTCs. */
    u64 time = self->clock.has_crystal ? pt_clock_coarse_time(&self->clock)
                                       : pt_clock_fine_time(&self->clock);
    return MAX(time, self->min_time);
}

static u64 latest_time(const struct pt_flow *self)
{
    u64 lag = self->clock.has_crystal ? pt_clock_max_lag(self->clock.rates) : UINT64_MAX;
    u64 next = self->chunk->next_time ? self->chunk->next_time : UINT64_MAX;
    return MIN(add_saturating(pt_clock_coarse_time(&self->clock), lag), next);
}

static void reset_time(struct pt_flow *self)
{
    if (!self->is_ahead_of_clock) {
        self->distributed_time = pt_clock_fine_time(&self->clock);
        self->distributed_cycles = self->clock.cycles;
        self->timed_position = position(self);
    }
    self->has_new_time = false;
}

/*
 * Timing packets that precede a packet give the time of the instructions up to that packet. If
 * there were no instructions, as between a FUP and its TIP, the time is kept for the next ones.
 */
static void distribute_time(struct pt_flow *self)
{
    if (!self->has_new_time)
        return;
    u64 time = MAX(pt_clock_fine_time(&self->clock), self->distributed_time);
    u64 cycles = MAX(self->clock.cycles, self->distributed_cycles);
    if (!self->distributed_time ||
        pt_walker_distribute_time(&self->walker, time - self->distributed_time,
                                  cycles - self->distributed_cycles)) {
        self->distributed_time = time;
        self->distributed_cycles = cycles;
        self->timed_position = position(self);
        self->has_new_time = false;
    }
}

/*
 * With TSC packets alone, a batch can end long before the next one. Its steps must get their time
 * now, so their share of that interval is estimated from their share of its bytes.
 */
static void distribute_time_early(struct pt_flow *self)
{
    const struct pt_chunk *chunk = self->chunk;
    size_t at = position(self);
    if (!self->distributed_time || self->clock.has_crystal || self->clock.rates->counts_cycles ||
        at >= chunk->own_size)
        return;
    struct pt_clock later = pt_chunk_clock_at_end(chunk, self->clock);
    double share =
        (double)(at - self->timed_position) / (double)(chunk->own_size - self->timed_position);
    u64 time = MAX(pt_clock_fine_time(&later), self->distributed_time);
    u64 nanoseconds = share * (double)(time - self->distributed_time);
    u64 cycles = share * (double)(later.cycles - MIN(self->distributed_cycles, later.cycles));
    if (pt_walker_distribute_time(&self->walker, nanoseconds, cycles)) {
        self->distributed_time += nanoseconds;
        self->distributed_cycles += cycles;
        self->timed_position = at;
        self->is_ahead_of_clock = true;
    }
}

/* Execution contexts. */

static void change_context(struct pt_flow *self, enum pt_context_lookup lookup)
{
    struct pt_walker *walker = &self->walker;
    const struct pt_code_image *image = walker->cache->store->image;
    struct pt_exec_context before = self->exec_context;
    u64 time = earliest_time(self);
    image->update_context(image->context, &self->exec_context, lookup, time);

    if (before.tid != self->exec_context.tid)
        pt_walker_reset_time(walker);
    if (before.user_space != self->exec_context.user_space ||
        before.kernel_space != self->exec_context.kernel_space)
        pt_walker_forget_blocks(walker);
    time = pt_clock_fine_time(&self->clock);
    if (self->is_ahead_of_clock)
        time = MAX(time, self->distributed_time);
    time = time ? MIN(MAX(time, self->exec_context.since), self->exec_context.until) : 0;
    vec_push(&walker->steps->context_changes,
             {self->exec_context, walker->steps->list.count, time, lookup == LOOKUP_AFTER_SWITCH});
    pt_walker_mark(walker, STEP_CONTEXT, walker->steps->context_changes.count - 1);
}

/* In the kernel the clock is not used, if the code itself shows exactly where threads switch. */
static bool has_timeslice_ended(const struct pt_flow *self)
{
    return earliest_time(self) > self->exec_context.until &&
           !(self->exec_context.has_switch_code && self->walker.runtime_addr >> 63);
}

static void refresh_context(struct pt_flow *self)
{
    self->context_is_stale = false;
    if (has_timeslice_ended(self))
        change_context(self, LOOKUP_BY_TIME);
    else if (earliest_time(self) >= self->exec_context.changes_at)
        change_context(self, LOOKUP_SAME_THREAD);
}

/* Gaps. */

static void end_gap(struct pt_flow *self, size_t at, u64 time)
{
    if (!self->is_in_gap)
        return;
    struct pt_gap *gap = vec_last(&self->walker.steps->gaps);
    u64 end = self->chunk->offset + MIN(at, self->chunk->own_size);
    gap->size = end - MIN(gap->offset, end);
    gap->until = time ? time : UINT64_MAX;
    self->is_in_gap = false;
}

static void begin_gap(struct pt_flow *self, enum cause cause, void *object)
{
    struct pt_walker *walker = &self->walker;
    end_gap(self, position(self), earliest_time(self));
    self->last_gap = (struct pt_gap){
        .cause = cause,
        .object = object,
        .offset = self->chunk->offset + position(self),
        .since = earliest_time(self),
        .is_first = !self->last_gap.cause,
    };
    vec_push(&walker->steps->gaps, self->last_gap);
    pt_walker_mark(walker, STEP_GAP, walker->steps->gaps.count - 1);
    pt_walker_reset_time(walker);
    walker->bit_count = walker->return_count = 0;
    self->is_in_gap = true;
    self->state = FLOW_AWAITS_IP;
    self->in_async_branch = self->may_retry = false;
}

static void end_chunk(struct pt_flow *self)
{
    end_gap(self, self->chunk->own_size, self->chunk->next_time);
    self->state = FLOW_DONE;
}

static void reach_end(struct pt_flow *self)
{
    if (self->chunk->end == CHUNK_BEFORE_LOSS)
        begin_gap(self, CAUSE_TRACE_LOST, NULL);
    else if (self->chunk->end == CHUNK_ENDS_SNAPSHOT)
        begin_gap(self, CAUSE_BETWEEN_SNAPSHOTS, NULL);
    end_chunk(self);
}

/* Starts a region at an address that a packet gave. */
static void resume(struct pt_flow *self, u64 runtime_addr)
{
    struct pt_walker *walker = &self->walker;
    struct pt_steps *steps = walker->steps;
    end_gap(self, position(self), earliest_time(self));
    self->state = FLOW_ON;
    self->in_async_branch = false;
    pt_walker_enable(walker, runtime_addr, self->next_width);
    reset_time(self);
    /* If MTCs are far apart, the cycles may be the only sign that a context switch has happened. */
    self->min_time = MAX(self->min_time, MIN(pt_clock_fine_time(&self->clock), latest_time(self)));
    change_context(self, LOOKUP_BY_TIME);

    self->may_retry = self->exec_context.replaced_at < latest_time(self);
    if (self->may_retry) {
        self->retry = self->retry ? self->retry : mem_alloc(1, sizeof *self->retry);
        *self->retry = (struct pt_retry){
            .flow = *self,
            .steps = steps->list.count,
            .marks = steps->marks.count,
            .context_changes = steps->context_changes.count,
            .gaps = steps->gaps.count,
            .segments = steps->segments,
            .uncertain_regions = steps->uncertain_regions,
        };
        steps->uncertain_regions++;
    }
}

/* Goes back to the start of the region, to decode it with the code that was mapped next. */
static void retry_in_later_code(struct pt_flow *self)
{
    const struct pt_retry *retry = self->retry;
    struct pt_steps *steps = self->walker.steps;
    steps->list.count = retry->steps;
    steps->marks.count = retry->marks;
    steps->context_changes.count = retry->context_changes;
    steps->gaps.count = retry->gaps;
    steps->segments = retry->segments;
    steps->uncertain_regions = retry->uncertain_regions;
    *self = retry->flow;
    self->min_time = self->exec_context.replaced_at;
    resume(self, self->walker.runtime_addr);
}

/* The clock lags, so an address that seems unmapped may be in code that has just been mapped. */
static bool find_in_later_code(struct pt_flow *self)
{
    const struct pt_code_image *image = self->walker.cache->store->image;
    struct pt_exec_context later = self->exec_context;
    for (struct pt_code_address address; later.changes_at < latest_time(self);) {
        u64 time = later.changes_at;
        image->update_context(image->context, &later, LOOKUP_SAME_THREAD, time);
        if (image->resolve(image->context, &later, self->walker.runtime_addr, time, self->clock.tsc,
                           &address)) {
            self->min_time = time;
            change_context(self, LOOKUP_SAME_THREAD);
            return true;
        }
    }
    return false;
}

/* Handles the reason why a walk stopped. Returns true if the walk should be repeated. */
static bool recover(struct pt_flow *self, enum pt_walk_status status)
{
    struct pt_walker *walker = &self->walker;
    const struct pt_block *block = walker->block;
    if (status == WALK_SWITCHES) {
        change_context(self, LOOKUP_AFTER_SWITCH);
        walker->has_switched = true;
        return true;
    }
    if (status == WALK_UNMAPPED && find_in_later_code(self))
        return true;

    if (status == WALK_NO_RETURN_ADDRESS && self->last_gap.cause) {
        begin_gap(self, self->last_gap.cause, self->last_gap.object);
    } else if (status == WALK_UNMAPPED) {
        begin_gap(self, CAUSE_UNMAPPED, NULL);
    } else if (status == WALK_UNREADABLE && block->code->cause != CAUSE_CODE_MISMATCH) {
        begin_gap(self, block->code->cause, block->code->address.object);
    } else {
        self->must_retry = self->may_retry;
        self->min_time = 0;
        pt_walker_roll_back(walker);
        begin_gap(self, CAUSE_CODE_MISMATCH, block ? block->code->address.object : NULL);
        self->state = FLOW_AWAITS_PSB;
    }
    return false;
}

/*
 * Repeats a walker call until it completes. The result is false if it failed and a gap has begun.
 */
#define WALK(self, call)                                                      \
    ({                                                                        \
        enum pt_walk_status walk_;                                            \
        while ((walk_ = (call)) > WALK_AWAITS_TARGET && recover(self, walk_)) \
            continue;                                                         \
        walk_ <= WALK_AWAITS_TARGET;                                          \
    })

/* Packets. */

/* Returns whether the current IP is known, which a TNT or a TIP needs to be of any use. */
static bool can_walk(struct pt_flow *self)
{
    if (self->state == FLOW_ON && self->in_guest)
        begin_gap(self, CAUSE_GUEST, NULL);
    else if (self->state == FLOW_ON && self->context_is_stale)
        refresh_context(self);
    else if (self->state == FLOW_OFF)
        begin_gap(self, CAUSE_TRACE_LOST, NULL); /* the TIP.PGE is missing */
    else if (self->state == FLOW_OVERFLOWED)
        self->state = FLOW_AWAITS_IP;
    return self->state == FLOW_ON;
}

/* Leftover TNT bits are waiting for a deferred TIP, so any other packet is a mismatch. */
static bool expect_no_pending_bits(struct pt_flow *self)
{
    return !self->walker.bit_count || recover(self, WALK_MISMATCH);
}

/* A CYC gives the time of the first branch in the TNT that follows it. */
static void on_tnt(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    if (!packet.count || !can_walk(self) || !expect_no_pending_bits(self))
        return;
    self->in_async_branch = false;
    walker->bits = packet.payload;
    walker->bit_count = packet.count;
    if (self->has_new_time) {
        if (!WALK(self, pt_walker_take_tnt(walker, packet.count - 1)))
            return;
        distribute_time(self);
    }
    WALK(self, pt_walker_take_tnt(walker, 0));
}

static void on_tip(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    bool in_async_branch = self->in_async_branch;
    self->in_async_branch = false;
    if (self->state == FLOW_ON && !packet.has_ip) {
        recover(self, WALK_MISMATCH);
    } else if (in_async_branch) {
        distribute_time(self);
        pt_walker_jump(walker, packet.payload, self->next_width);
        if (has_timeslice_ended(self)) { /* the interrupt has led to another thread */
            pt_walker_mark(walker, STEP_PAUSE, 0);
            resume(self, packet.payload);
        }
    } else if (!can_walk(self)) {
        /* Look up the target anyway, so that the image can report every object that is missing. */
        if (self->exec_context.timeslice != NO_ID && !self->in_guest)
            pt_walker_block_at(walker, packet.payload);
    } else if (WALK(self, pt_walker_take_tip(walker, packet.payload, self->next_width))) {
        distribute_time(self);
        if (walker->bit_count)
            WALK(self, pt_walker_take_tnt(walker, 0));
    }
}

static void on_tip_pgd(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    const u64 *target = packet.has_ip ? &packet.payload : NULL;
    if (self->state == FLOW_ON && !self->in_async_branch && !self->in_guest &&
        expect_no_pending_bits(self))
        WALK(self, pt_walker_disable(walker, target));
    if (self->state == FLOW_ON) {
        distribute_time(self);
        pt_walker_mark(walker, STEP_PAUSE, 0);
    }
    self->in_async_branch = false;
    if (self->state != FLOW_AWAITS_PSB) {
        end_gap(self, position(self), earliest_time(self));
        self->state = FLOW_OFF;
    }
}

/*
 * Walks to an address that a packet gave. Returns false if the IP was not known, or the walk
 * failed.
 */
static bool walk_to(struct pt_flow *self, u64 runtime_addr)
{
    return self->state == FLOW_ON && expect_no_pending_bits(self) &&
           WALK(self, pt_walker_run_to(&self->walker, runtime_addr));
}

static void on_fup(struct pt_flow *self, struct pt_packet packet)
{
    static const u8 marks[] = {[FUP_INTERRUPTS] = STEP_INTERRUPT,
                               [FUP_BEGINS_TRANSACTION] = STEP_TRANSACTION,
                               [FUP_ABORTS] = STEP_ABORT};
    unsigned meaning = self->state == FLOW_OVERFLOWED ? FUP_STATUS_ONLY : self->next_fup;
    self->next_fup = FUP_INTERRUPTS;
    if (self->state == FLOW_OFF || !packet.has_ip || self->in_guest)
        return;
    if (!walk_to(self, packet.payload) && self->state != FLOW_AWAITS_PSB)
        resume(self, packet.payload);
    if (self->state == FLOW_ON && meaning != FUP_STATUS_ONLY) {
        pt_walker_mark(&self->walker, marks[meaning], 0);
        self->in_async_branch = meaning != FUP_BEGINS_TRANSACTION;
    }
}

static void on_overflow(struct pt_flow *self)
{
    begin_gap(self, CAUSE_OVERFLOW, NULL);
    self->state = FLOW_OVERFLOWED;
}

static void on_bad_packet(struct pt_flow *self)
{
    begin_gap(self, CAUSE_BAD_PACKET, NULL);
    self->state = FLOW_AWAITS_PSB;
    pt_skip_to_psb(&self->reader);
}

/* Handles the packets that mean the same inside PSB+ and outside it. */
static void on_status_packet(struct pt_flow *self, struct pt_packet packet)
{
    if (packet.kind == PT_MODE_EXEC) {
        self->next_width = packet.payload & PT_EXEC_LONG     ? X86_64_BIT
                           : packet.payload & PT_EXEC_32_BIT ? X86_32_BIT
                                                             : X86_16_BIT;
    } else if (packet.kind == PT_PIP) {
        self->in_guest = packet.payload & PT_PIP_GUEST;
    } else if (packet.kind >= PT_TSC && packet.kind <= PT_CBR) {
        pt_clock_advance(&self->clock, packet);
        self->has_new_time = self->context_is_stale = true;
        self->is_ahead_of_clock &= packet.kind != PT_TSC;
    }
}

/*
 * Reads the status packets after a PSB, which include a FUP if tracing is enabled. Returns the
 * packet that ended them.
 */
static struct pt_packet read_psb_plus(struct pt_flow *self, struct pt_packet *fup)
{
    for (;;) {
        struct pt_reader before = self->reader;
        struct pt_packet packet = pt_read_packet_with_errata(&self->reader);
        if (packet.kind == PT_FUP) {
            *fup = packet;
        } else if (packet.kind > PT_FUP || packet.kind == PT_PAD) {
            on_status_packet(self, packet);
        } else {
            if (packet.kind != PT_PSBEND)
                self->reader = before;
            return packet;
        }
    }
}

static void on_psb(struct pt_flow *self)
{
    struct pt_walker *walker = &self->walker;
    size_t start = position(self) - PT_PSB_SIZE;
    bool was_in_guest = self->in_guest;
    struct pt_packet fup = {0}, last = read_psb_plus(self, &fup);

    if (fup.has_ip && !was_in_guest && walk_to(self, fup.payload))
        distribute_time(self);
    else if (self->state == FLOW_ON && !fup.has_ip && last.kind == PT_PSBEND && !was_in_guest)
        begin_gap(self, CAUSE_TRACE_LOST, NULL); /* tracing stopped without a TIP.PGD */

    end_gap(self, start, earliest_time(self));
    if (start >= self->chunk->own_size) {
        end_chunk(self);
        return;
    }
    walker->steps->segments++;
    walker->return_count = 0;
    self->last_gap.cause = CAUSE_NONE;
    self->next_fup = FUP_INTERRUPTS;
    self->state = FLOW_OFF;
    if (fup.has_ip)
        resume(self, fup.payload);
}

static void on_packet(struct pt_flow *self, struct pt_packet packet)
{
    switch (packet.kind) {
    case PT_TNT:
        on_tnt(self, packet);
        break;
    case PT_TIP:
        self->next_fup = FUP_INTERRUPTS;
        on_tip(self, packet);
        break;
    case PT_TIP_PGE:
        self->next_fup = FUP_INTERRUPTS;
        if (packet.has_ip && self->state != FLOW_AWAITS_PSB)
            resume(self, packet.payload);
        break;
    case PT_TIP_PGD:
        self->next_fup = FUP_INTERRUPTS;
        on_tip_pgd(self, packet);
        break;
    case PT_FUP:
        on_fup(self, packet);
        break;
    case PT_PSB:
        on_psb(self);
        break;
    case PT_OVF:
        on_overflow(self);
        break;
    case PT_BAD:
        on_bad_packet(self);
        break;
    case PT_INCOMPLETE:
        reach_end(self);
        break;
    case PT_MODE_TSX:
        self->next_fup = packet.payload & PT_TSX_ABORTED  ? FUP_ABORTS
                         : packet.payload & PT_TSX_INSIDE ? FUP_BEGINS_TRANSACTION
                                                          : FUP_STATUS_ONLY;
        break;
    default:
        on_status_packet(self, packet);
        if (packet.has_ip || packet.kind == PT_MODE_EXEC)
            self->next_fup = FUP_STATUS_ONLY;
    }
}

/* Repeats. */

/* Walks a run that has no repeat, and learns it if it has come before and is an ordinary one. */
static void walk_run(struct pt_flow *self)
{
    struct pt_walker *walker = &self->walker;
    struct pt_run run = pt_run_at(self->reader.at, self->reader.last_ip);
    struct pt_repeat_key key = pt_repeat_key(walker, run);
    const struct pt_steps *steps = walker->steps;
    size_t first = steps->list.count, marks = steps->marks.count;
    bool learns = pt_repeats_wants(steps->repeats, key);
    if (learns)
        walker->open_group = NO_GROUP;

    struct pt_reader tnts = {.at = self->reader.at, .end = self->reader.at + run.tnt_size};
    self->reader.at = tnts.end;
    on_tnt(self, pt_read_short_tnts(&tnts));
    bool is_tip_deferred = walker->bit_count;
    if (run.tip_size && !self->must_retry)
        on_packet(self, pt_read_packet(&self->reader));
    if (learns && !is_tip_deferred && steps->marks.count == marks)
        pt_repeats_learn(steps->repeats, walker, key, first);
}

static ALWAYS_INLINE bool can_repeat(const struct pt_flow *self)
{
    const struct pt_walker *walker = &self->walker;
    return self->state == FLOW_ON && !self->in_guest && !self->in_async_branch &&
           !walker->bit_count && self->next_width == walker->width &&
           self->next_fup == FUP_INTERRUPTS && pt_can_read_run(&self->reader);
}

/* Decodes the run after a timing packet. Returns false if it is better decoded packet by packet. */
static bool decode_timed_run(struct pt_flow *self)
{
    struct pt_walker *walker = &self->walker;
    struct pt_run run = pt_run_at(self->reader.at, self->reader.last_ip);
    /* An interval of time ends at the run's first branch, and no repeat may span two intervals. */
    bool is_one_branch = run.tip_size ? !run.tnt_size : run.tnt_bytes < BIT(3);
    if ((!run.tnt_size && !run.tip_size) || (walker->times_each_step && !is_one_branch))
        return false;
    if (self->context_is_stale)
        refresh_context(self);
    if (pt_repeats_use(walker->steps->repeats, walker, &self->reader, 1) == STOPS_AT_NEW_RUN) {
        walk_run(self);
    } else if (self->has_new_time) {
        distribute_time(self);
        /* As in on_tnt(), the code after the first branch can still be given later time. */
        if (!is_one_branch)
            walker->already_timed = 0;
    }
    return true;
}

/* Decodes runs by means of repeats. Returns false if the next packet must be decoded by itself. */
static ALWAYS_INLINE bool decode_runs(struct pt_flow *self)
{
    struct pt_walker *walker = &self->walker;
    struct pt_repeats *repeats = walker->steps->repeats;
    if (!repeats || pt_repeats_skips_run(repeats) || !can_repeat(self))
        return false;
    if (self->has_new_time || self->context_is_stale)
        return decode_timed_run(self);
    enum pt_repeats_stop stop = pt_repeats_use(repeats, walker, &self->reader, REPEATED_AT_ONCE);
    if (stop == STOPS_AT_NEW_RUN)
        walk_run(self);
    return stop != STOPS_AT_OTHER_PACKET;
}

static void decode_packet(struct pt_flow *self)
{
    struct pt_packet bits = pt_read_short_tnts(&self->reader);
    if (bits.count)
        on_tnt(self, bits);
    else
        on_packet(self, pt_read_packet_with_errata(&self->reader));
}

void pt_flow_decode(struct pt_flow *self, struct pt_block_cache *cache)
{
    struct pt_walker *walker = &self->walker;
    struct pt_steps *steps = walker->steps;
    pt_walker_begin(walker, cache);
    self->may_retry = false;
    if (self->state == FLOW_ON)
        change_context(self, LOOKUP_SAME_THREAD);

    while (self->state != FLOW_DONE && (steps->list.count < STEP_LIMIT || self->is_in_gap)) {
        if (!decode_runs(self))
            decode_packet(self);
        if (unlikely(self->must_retry))
            retry_in_later_code(self);
    }
    if (self->state == FLOW_ON)
        distribute_time_early(self);
}
