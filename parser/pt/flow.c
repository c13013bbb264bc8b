#include "parser/pt/flow.h"

/* With PSBs far apart, the steps are handed over in lots of about this many. */
#define STEP_LIMIT 200000

struct pt_retry {
    struct pt_flow flow;
    size_t steps, marks, scenes, gaps;
    u64 segments, doubts;
};

void pt_flow_init(struct pt_flow *self, const struct pt_chunk *chunk, u32 buffer,
                  const struct pt_settings *settings, struct pt_steps *steps)
{
    const u8 *bytes = (const u8 *)chunk->bytes.bytes;
    *self = (struct pt_flow){
        .chunk = chunk,
        .reader = {.at = bytes, .end = bytes + chunk->bytes.size},
        .clock = {.rates = &settings->rates, .reference = chunk->reference},
        .scene = {.buffer = buffer, .stay = NO_ID},
        .walker = {NULL, steps, &self->scene, &self->clock, settings->compresses_returns,
                   settings->spreads_time, .width = AS_THE_FILE_SAYS},
    };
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
    /* Cycles can run ahead of the clock, so they count only where there is nothing finer. */
    u64 time = self->clock.has_crystal ? pt_clock_sure_time(&self->clock)
                                       : pt_clock_fine_time(&self->clock);
    return MAX(time, self->proven_time);
}

static u64 latest_time(const struct pt_flow *self)
{
    u64 lag = self->clock.has_crystal ? pt_clock_lag(self->clock.rates) : UINT64_MAX;
    u64 next = self->chunk->next_time ? self->chunk->next_time : UINT64_MAX;
    return MIN(add_saturating(pt_clock_sure_time(&self->clock), lag), next);
}

static void write_off_time(struct pt_flow *self)
{
    self->paid_time = pt_clock_fine_time(&self->clock);
    self->paid_cycles = self->clock.cycles;
    self->time_has_moved = false;
}

/* The time that came before a packet is that of the instructions up to it. A FUP has none. */
static void pay_for_time(struct pt_flow *self)
{
    if (!self->time_has_moved)
        return;
    u64 time = MAX(pt_clock_fine_time(&self->clock), self->paid_time);
    if (!self->paid_time || pt_walker_pay(&self->walker, time - self->paid_time,
                                          self->clock.cycles - self->paid_cycles)) {
        self->paid_time = time;
        self->paid_cycles = self->clock.cycles;
        self->time_has_moved = false;
    }
}

/* Scenes. */

static void change_scene(struct pt_flow *self, enum pt_cue cue)
{
    struct pt_walker *walker = &self->walker;
    const struct pt_world *world = walker->blocks->store->world;
    struct pt_scene before = self->scene;
    u64 time = earliest_time(self);
    world->look(world->context, &self->scene, cue, time);

    if (before.tid != self->scene.tid)
        pt_walker_write_off(walker);
    if (before.user_space != self->scene.user_space ||
        before.kernel_space != self->scene.kernel_space)
        pt_walker_forget_blocks(walker);
    time = pt_clock_fine_time(&self->clock);
    time = time ? MIN(MAX(time, self->scene.since), self->scene.until) : 0;
    vec_push(&walker->steps->scenes,
             {self->scene, walker->steps->list.count, time, cue == CUE_SWITCH});
    pt_walker_mark(walker, STEP_SCENE, walker->steps->scenes.count - 1);
}

/* In the kernel, the code itself shows the moment of a switch, which the clock only hints at. */
static bool has_outstayed(const struct pt_flow *self)
{
    return earliest_time(self) > self->scene.until &&
           !(self->scene.sees_switches && self->walker.runtime_addr >> 63);
}

static void keep_up_with_time(struct pt_flow *self)
{
    self->scene_is_stale = false;
    if (has_outstayed(self))
        change_scene(self, CUE_TIME);
    else if (earliest_time(self) >= self->scene.changes_at)
        change_scene(self, CUE_SAME_THREAD);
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

static void begin_gap(struct pt_flow *self, enum cause cause, void *owner)
{
    struct pt_walker *walker = &self->walker;
    end_gap(self, position(self), earliest_time(self));
    self->last_gap = (struct pt_gap){
        .cause = cause,
        .owner = owner,
        .offset = self->chunk->offset + position(self),
        .since = earliest_time(self),
        .is_first = !self->last_gap.cause,
    };
    vec_push(&walker->steps->gaps, self->last_gap);
    pt_walker_mark(walker, STEP_GAP, walker->steps->gaps.count - 1);
    pt_walker_write_off(walker);
    walker->bit_count = walker->return_count = 0;
    self->is_in_gap = true;
    self->state = FLOW_ADRIFT;
    self->is_diverted = self->may_retry = false;
}

static void end_chunk(struct pt_flow *self)
{
    end_gap(self, self->chunk->own_size, self->chunk->next_time);
    self->state = FLOW_DONE;
}

static void reach_end(struct pt_flow *self)
{
    if (self->chunk->breaks == BREAKS_FOR_LOSS)
        begin_gap(self, CAUSE_TRACE_LOST, NULL);
    else if (self->chunk->breaks == BREAKS_FOR_SNAPSHOT)
        begin_gap(self, CAUSE_BETWEEN_SNAPSHOTS, NULL);
    end_chunk(self);
}

/* Starts a stretch. */
static void resume(struct pt_flow *self, u64 runtime_addr)
{
    struct pt_walker *walker = &self->walker;
    struct pt_steps *steps = walker->steps;
    end_gap(self, position(self), earliest_time(self));
    self->state = FLOW_ON;
    self->is_diverted = false;
    pt_walker_enter(walker, runtime_addr, self->next_width);
    write_off_time(self);
    /* With MTCs far apart, only the cycles may show that there has been a switch. */
    self->proven_time = MAX(self->proven_time, MIN(self->paid_time, latest_time(self)));
    change_scene(self, CUE_TIME);

    self->may_retry = self->scene.replaced_at < latest_time(self);
    if (self->may_retry) {
        self->retry = self->retry ? self->retry : mem_alloc(1, sizeof *self->retry);
        *self->retry = (struct pt_retry){*self,
                                         steps->list.count,
                                         steps->marks.count,
                                         steps->scenes.count,
                                         steps->gaps.count,
                                         steps->segments,
                                         steps->doubts};
        steps->doubts++;
    }
}

/* Goes back to the start of the stretch, to decode it with the code that came next. */
static void retry_in_later_code(struct pt_flow *self)
{
    const struct pt_retry *retry = self->retry;
    struct pt_steps *steps = self->walker.steps;
    steps->list.count = retry->steps;
    steps->marks.count = retry->marks;
    steps->scenes.count = retry->scenes;
    steps->gaps.count = retry->gaps;
    steps->segments = retry->segments;
    steps->doubts = retry->doubts;
    *self = retry->flow;
    self->proven_time = self->scene.replaced_at;
    resume(self, self->walker.runtime_addr);
}

/* The clock lags, so an address that means nothing yet may be in code that was just mapped. */
static bool find_in_later_code(struct pt_flow *self)
{
    const struct pt_world *world = self->walker.blocks->store->world;
    struct pt_scene later = self->scene;
    for (struct pt_place place; later.changes_at < latest_time(self);) {
        u64 time = later.changes_at;
        world->look(world->context, &later, CUE_SAME_THREAD, time);
        if (world->place(world->context, &later, self->walker.runtime_addr, time, self->clock.tsc,
                         &place)) {
            self->proven_time = time;
            change_scene(self, CUE_SAME_THREAD);
            return true;
        }
    }
    return false;
}

/* Deals with what stopped a walk. True if the walk is to be taken up again. */
static bool recover(struct pt_flow *self, enum pt_walk trouble)
{
    struct pt_walker *walker = &self->walker;
    const struct pt_block *block = walker->block;
    if (trouble == WALK_SWITCHES) {
        change_scene(self, CUE_SWITCH);
        walker->has_switched = true;
        return true;
    }
    if (trouble == WALK_UNMAPPED && find_in_later_code(self))
        return true;

    if (trouble == WALK_FORGOT_RETURN && self->last_gap.cause) {
        begin_gap(self, self->last_gap.cause, self->last_gap.owner);
    } else if (trouble == WALK_UNMAPPED) {
        begin_gap(self, CAUSE_UNMAPPED, NULL);
    } else if (trouble == WALK_UNREADABLE && block->code->cause != CAUSE_CODE_MISMATCH) {
        begin_gap(self, block->code->cause, block->code->place.owner);
    } else {
        self->must_retry = self->may_retry;
        self->proven_time = 0;
        pt_walker_take_back(walker);
        begin_gap(self, CAUSE_CODE_MISMATCH, block ? block->code->place.owner : NULL);
        self->state = FLOW_LOST;
    }
    return false;
}

/* Takes a walk to its end. False if it did not get there, and the flow is now somewhere else. */
#define WALK(self, call)                                                      \
    ({                                                                        \
        enum pt_walk walk_;                                                   \
        while ((walk_ = (call)) > WALK_AWAITS_TARGET && recover(self, walk_)) \
            continue;                                                         \
        walk_ <= WALK_AWAITS_TARGET;                                          \
    })

/* Packets. */

/* Whether the walker can follow a packet that only says how a branch went. */
static bool is_following(struct pt_flow *self)
{
    if (self->state == FLOW_ON && self->in_guest)
        begin_gap(self, CAUSE_GUEST, NULL);
    else if (self->state == FLOW_ON && self->scene_is_stale)
        keep_up_with_time(self);
    else if (self->state == FLOW_OFF)
        begin_gap(self, CAUSE_TRACE_LOST, NULL); /* the packet that began the stretch is missing */
    else if (self->state == FLOW_OVERFLOWED)
        self->state = FLOW_ADRIFT;
    return self->state == FLOW_ON;
}

/* No packet but a TIP can come while bits are waiting for one. */
static bool is_idle(struct pt_flow *self)
{
    return !self->walker.bit_count || recover(self, WALK_MISMATCH);
}

/* A CYC tells the time of the first branch of the packet after it. */
static void on_tnt(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    if (!packet.count || !is_following(self) || !is_idle(self))
        return;
    self->is_diverted = false;
    walker->bits = packet.payload;
    walker->bit_count = packet.count;
    if (self->time_has_moved) {
        if (!WALK(self, pt_walker_use_bits(walker, packet.count - 1)))
            return;
        pay_for_time(self);
    }
    WALK(self, pt_walker_use_bits(walker, 0));
}

static void on_tip(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    bool is_diverted = self->is_diverted;
    self->is_diverted = false;
    if (self->state == FLOW_ON && !packet.has_ip) {
        recover(self, WALK_MISMATCH);
    } else if (is_diverted) {
        pay_for_time(self);
        pt_walker_jump(walker, packet.payload, self->next_width);
        if (has_outstayed(self)) { /* the interrupt has led to another thread */
            pt_walker_mark(walker, STEP_PAUSE, 0);
            resume(self, packet.payload);
        }
    } else if (!is_following(self)) {
        if (self->scene.stay != NO_ID && !self->in_guest) /* so that what is missing is known */
            pt_walker_block_at(walker, packet.payload);
    } else if (WALK(self, pt_walker_take_target(walker, packet.payload, self->next_width))) {
        pay_for_time(self);
        if (walker->bit_count)
            WALK(self, pt_walker_use_bits(walker, 0));
    }
}

static void on_disable(struct pt_flow *self, struct pt_packet packet)
{
    struct pt_walker *walker = &self->walker;
    const u64 *target = packet.has_ip ? &packet.payload : NULL;
    if (self->state == FLOW_ON && !self->is_diverted && !self->in_guest && is_idle(self))
        WALK(self, pt_walker_leave(walker, target));
    if (self->state == FLOW_ON) {
        pay_for_time(self);
        pt_walker_mark(walker, STEP_PAUSE, 0);
    }
    self->is_diverted = false;
    if (self->state != FLOW_LOST) {
        end_gap(self, position(self), earliest_time(self));
        self->state = FLOW_OFF;
    }
}

/* Ends the present stretch at an address that a packet states. False if there is none to end. */
static bool arrive(struct pt_flow *self, u64 runtime_addr)
{
    return self->state == FLOW_ON && is_idle(self) &&
           WALK(self, pt_walker_reach(&self->walker, runtime_addr));
}

static void on_fup(struct pt_flow *self, struct pt_packet packet)
{
    static const u8 marks[] = {[FUP_INTERRUPTS] = STEP_INTERRUPT,
                               [FUP_BEGINS_TRANSACTION] = STEP_TRANSACTION,
                               [FUP_ABORTS] = STEP_ABORT};
    unsigned meaning = self->state == FLOW_OVERFLOWED ? FUP_ONLY_LOCATES : self->next_fup;
    self->next_fup = FUP_INTERRUPTS;
    if (self->state == FLOW_OFF || !packet.has_ip || self->in_guest)
        return;
    if (!arrive(self, packet.payload) && self->state != FLOW_LOST)
        resume(self, packet.payload);
    if (self->state == FLOW_ON && meaning != FUP_ONLY_LOCATES) {
        pt_walker_mark(&self->walker, marks[meaning], 0);
        self->is_diverted = meaning != FUP_BEGINS_TRANSACTION;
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
    self->state = FLOW_LOST;
    pt_skip_to_psb(&self->reader);
}

/* The packets that mean the same within a PSB's status and outside it. */
static void on_state(struct pt_flow *self, struct pt_packet packet)
{
    if (packet.kind == PT_MODE_EXEC) {
        self->next_width = packet.payload & PT_EXEC_LONG     ? X86_64_BIT
                           : packet.payload & PT_EXEC_32_BIT ? X86_32_BIT
                                                             : X86_16_BIT;
    } else if (packet.kind == PT_PIP) {
        self->in_guest = packet.payload & PT_PIP_GUEST;
    } else if (packet.kind >= PT_TSC && packet.kind <= PT_CBR) {
        pt_clock_advance(&self->clock, packet);
        self->time_has_moved = self->scene_is_stale = true;
    }
}

/* The status after a PSB has a FUP if tracing is on. Returns the packet that ended it. */
static struct pt_packet read_status(struct pt_flow *self, struct pt_packet *fup)
{
    for (;;) {
        struct pt_reader before = self->reader;
        struct pt_packet packet = pt_read_packet_as_meant(&self->reader);
        if (packet.kind == PT_FUP) {
            *fup = packet;
        } else if (packet.kind > PT_FUP || packet.kind == PT_PAD) {
            on_state(self, packet);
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
    struct pt_packet fup = {0}, last = read_status(self, &fup);

    if (fup.has_ip && !was_in_guest && arrive(self, fup.payload))
        pay_for_time(self);
    else if (self->state == FLOW_ON && !fup.has_ip && last.kind == PT_PSBEND && !was_in_guest)
        begin_gap(self, CAUSE_TRACE_LOST, NULL); /* it was turned off without a word */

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
        if (packet.has_ip && self->state != FLOW_LOST)
            resume(self, packet.payload);
        break;
    case PT_TIP_PGD:
        self->next_fup = FUP_INTERRUPTS;
        on_disable(self, packet);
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
    case PT_CUT:
        reach_end(self);
        break;
    case PT_MODE_TSX:
        self->next_fup = packet.payload & PT_TSX_ABORTED  ? FUP_ABORTS
                         : packet.payload & PT_TSX_INSIDE ? FUP_BEGINS_TRANSACTION
                                                          : FUP_ONLY_LOCATES;
        break;
    default:
        on_state(self, packet);
        if (packet.has_ip || packet.kind == PT_MODE_EXEC)
            self->next_fup = FUP_ONLY_LOCATES;
    }
}

void pt_flow_decode(struct pt_flow *self, struct pt_blocks *blocks)
{
    struct pt_walker *walker = &self->walker;
    struct pt_steps *steps = walker->steps;
    pt_steps_clear(steps);
    walker->blocks = blocks;
    walker->proven = 0;
    pt_walker_write_off(walker);
    self->may_retry = false;
    if (self->state == FLOW_ON)
        change_scene(self, CUE_SAME_THREAD);

    while (self->state != FLOW_DONE && (steps->list.count < STEP_LIMIT || self->is_in_gap)) {
        struct pt_packet bits = pt_read_short_tnts(&self->reader);
        if (bits.count)
            on_tnt(self, bits);
        else
            on_packet(self, pt_read_packet_as_meant(&self->reader));
        if (unlikely(self->must_retry))
            retry_in_later_code(self);
    }
}
