#include "load/perf/stacks/stack_builder.h"

#include "base/text.h"
#include "profile/profile.h"

#define CACHED_CHAINS (1 << 17)

void stack_builder_init(struct stack_builder *self, const struct perf_header *header,
                        struct symbolizer *symbolizer, const struct load_plan *plan)
{
    *self = (struct stack_builder){
        .header = header,
        .draft = {.header = header,
                  .raw_frames = &self->raw_frames,
                  .rebuilds_callers = !plan->frames.no_callers_from_branches},
    };
    raw_frames_init(&self->raw_frames, symbolizer, load_plan_has_addresses(plan));
    prefix_tree_init(&self->tree);
}

void stack_builder_deinit(struct stack_builder *self)
{
    raw_frames_deinit(&self->raw_frames);
    prefix_tree_deinit(&self->tree);
    vec_deinit(&self->draft.frames);
    free(self->chains);
}

void stack_builder_clear_caches(struct stack_builder *self)
{
    raw_frames_clear_cache(&self->raw_frames);
    free(self->chains);
    self->chains = NULL;
}

void stack_builder_free_caches(struct stack_builder *self)
{
    free(self->raw_frames.cache);
    free(self->chains);
    self->raw_frames.cache = NULL;
    self->chains = NULL;
}

static bool is_marker(u64 entry)
{
    return entry >= LOWEST_CONTEXT;
}

static enum cpu_mode mode_after(u64 marker)
{
    switch (marker) {
    case CONTEXT_KERNEL:
        return MODE_KERNEL;
    case CONTEXT_USER:
    case CONTEXT_USER_DEFERRED:
        return MODE_USER;
    case CONTEXT_HYPERVISOR:
        return MODE_HYPERVISOR;
    case CONTEXT_GUEST:
    case CONTEXT_GUEST_KERNEL:
        return MODE_GUEST_KERNEL;
    case CONTEXT_GUEST_USER:
        return MODE_GUEST_USER;
    default:
        return MODE_UNKNOWN;
    }
}

/* A recording merged from a guest's has the guest's addresses under the usual modes. */
static enum cpu_mode mode_in(const struct perf_sample *sample, enum cpu_mode mode)
{
    if (!sample->guest || mode_is_guest(mode))
        return mode;
    return mode == MODE_KERNEL ? MODE_GUEST_KERNEL : MODE_GUEST_USER;
}

/*
 * A chain begins at the interrupted instruction. That is the sampled address or, for a precise
 * event, a little past it, so the sampled address replaces it. If the CPU entered the kernel
 * between the two, the kernel's frames are dropped too.
 */
static struct callers callers_of(const struct perf_sample *sample)
{
    const u64 *entries = (const u64 *)sample->chain.items;
    size_t count = sample->chain.count;
    enum cpu_mode mode = sample->mode;
    for (size_t i = 0; i < count; i++) {
        if (is_marker(entries[i]))
            mode = mode_after(entries[i]);
        else if (mode == sample->mode || entries[i] == sample->ip)
            return (struct callers){entries + i + 1, count - i - 1, mode};
        else if (sample->mode != MODE_USER)
            return (struct callers){entries, count, sample->mode};
    }
    return (struct callers){entries, 0, mode};
}

/* Returns false if the recording does not give the kernel's version. */
static bool kernel_predates(const struct perf_header *header, long major, long minor)
{
    char *dot;
    long own = header->os_release ? strtol(header->os_release, &dot, 10) : 0;
    return own && (own < major || (own == major && *dot && strtol(dot + 1, NULL, 10) < minor));
}

static bool is_at_depth_limit(struct stack_builder *self, const struct perf_event *event,
                              const struct perf_sample *sample)
{
    size_t limit = event->max_stack ? event->max_stack : USUAL_DEPTH_LIMIT, depth = 0;
    if (sample->chain.count < limit)
        return false;
    for (size_t i = 0; i < sample->chain.count; i++) {
        u64 entry = sample->chain.items[i];
        bool restarts_count = entry == CONTEXT_USER && (event->flags & ATTR_DEFER_CHAIN);
        depth = restarts_count ? 0 : depth + !is_marker(entry);
    }
    if (kernel_predates(self->header, 4, 7)) /* the markers counted towards the limit then */
        depth = sample->chain.count;
    self->passed_usual_limit |= !event->max_stack && depth > limit;
    return depth == limit;
}

/* An unmapped return address means an invalid frame pointer, so the last mapped code is blamed. */
static u32 blame_for_stray_frame(struct stack_builder *self, u32 stray)
{
    struct raw_frame_key key = *raw_frame_key(&self->raw_frames, stray);
    const struct raw_frame_key *callee =
        raw_frame_key(&self->raw_frames, *vec_last(&self->draft.frames));
    self->raw_frames.is_uncacheable |=
        self->draft.frames.count == 1; /* the leaf is no part of the chain */
    if (!callee->object)
        return stray;
    key.object = callee->object;
    key.cause = CAUSE_NO_FRAME_POINTERS;
    return raw_frames_intern(&self->raw_frames, key);
}

/* Adds the chain's frames. Returns the index of the first user frame, or else the frame count. */
static size_t add_chain(struct stack_builder *self, const struct perf_sample *sample,
                        const struct exec_context *exec_context, struct callers callers)
{
    size_t first_user = sample->mode == MODE_USER ? 0 : SIZE_MAX;
    enum cpu_mode mode = callers.mode;
    bool is_return = true; /* except for the first address in each mode */
    for (size_t i = 0; i < callers.count; i++) {
        const u64 *entry = &callers.entries[i];
        if (is_marker(*entry)) {
            mode = mode_after(*entry);
            is_return = false;
            continue;
        }
        if (mode == MODE_USER)
            first_user = MIN(first_user, self->draft.frames.count);
        u32 raw_frame = !*entry && self->is_ppc64
                            ? raw_frames_mark(&self->raw_frames, MARK_ZERO_ENTRY)
                            : raw_frames_cached(&self->raw_frames, exec_context,
                                                mode_in(sample, mode), *entry, is_return);
        if (raw_frame == NO_ID) {
            raw_frame = raw_frames_look_up(&self->raw_frames, exec_context, mode_in(sample, mode),
                                           *entry, is_return);
            if (!raw_frame_is_mapped(&self->raw_frames, raw_frame) && is_return &&
                mode == MODE_USER)
                raw_frame = blame_for_stray_frame(self, raw_frame);
        }
        vec_push(&self->draft.frames, raw_frame);
        is_return = true;
    }
    return MIN(first_user, self->draft.frames.count);
}

static u32 insert_callers(struct stack_builder *self)
{
    u32 node = TREE_ROOT;
    for (size_t i = self->draft.frames.count - 1; i > 0; i--)
        node = prefix_tree_child(&self->tree, node, self->draft.frames.items[i]);
    return node;
}

/* The mark of a stack, unless add_user_frames() replaces the chain's frames. */
static enum chain_mark mark_of(const struct stack_builder *self, const struct stack_job *job,
                               size_t first_user)
{
    bool infers = !self->raw_frames.symbolizer->env.options->no_infer &&
                  first_user < self->draft.frames.count;
    if (!job->sample.chain.count || !(infers || self->is_ppc64))
        return MARK_NONE;
    return job->is_uprobe && !kernel_predates(self->header, 6, 12) ? MARK_CHAIN_OF_UPROBE
                                                                   : MARK_CHAIN;
}

static u32 build_callers(struct stack_builder *self, const struct stack_job *job, u32 leaf)
{
    self->draft.frames.count = 0;
    vec_push(&self->draft.frames, leaf);
    self->is_ppc64 = self->header->arch && text_starts(self->header->arch, "ppc64");
    size_t first_user = add_chain(self, &job->sample, &job->exec_context, job->callers);
    self->draft.mark = mark_of(self, job, first_user);
    enum cause cut =
        add_user_frames(&self->draft, &job->sample, &job->exec_context, first_user, job->cut);
    u32 outermost = *vec_last(&self->draft.frames);
    if (self->draft.mark)
        vec_push(&self->draft.frames, raw_frames_mark(&self->raw_frames, self->draft.mark));
    self->has_marks |= self->draft.mark;
    if (cut) {
        struct raw_frame_key key = {.role = RAW_FRAME_TRUNCATED, .cause = cut};
        bool blames_object = cut < CAUSE_UNMAPPED || cut == CAUSE_NO_UNWIND_INFO ||
                             cut == CAUSE_OUTSIDE_UNWIND_INFO || cut == CAUSE_STRAY_RETURN;
        key.object = blames_object ? raw_frame_key(&self->raw_frames, outermost)->object : NULL;
        vec_push(&self->draft.frames, raw_frames_intern(&self->raw_frames, key));
    }
    return insert_callers(self);
}

static void hash_chain(struct stack_builder *self, struct stack_job *job)
{
    /* Everything but their addresses that the callers' raw frames depend on. */
    u64 context[] = {
        (u64)job->exec_context.user_space << 32 | job->exec_context.kernel_space,
        (u64)job->is_uprobe << 32 | (u64)job->cut << 16 | job->callers.mode << 8 |
            job->sample.mode << 1 | (job->sample.guest != 0),
    };
    u64 seed = XXH3_64bits(context, sizeof context);
    XXH128_hash_t hash = XXH3_128bits(job->callers.entries, job->callers.count * sizeof(u64));
    job->chain =
        (struct cached_chain){.hash = hash.low64 ^ seed, .more_hash = (u32)(hash.high64 ^ seed)};
    job->home_slot = ((hash.high64 ^ seed) >> 32) % CACHED_CHAINS;
    if (unlikely(!self->chains))
        self->chains = slots_create(CACHED_CHAINS * sizeof *self->chains);
}

/* Returns the slot that has the job's chain, or else the one in which to put it. */
static struct cached_chain *find_slot(const struct stack_builder *self, const struct stack_job *job)
{
    for (size_t way = 0; way < CACHE_WAYS; way++) {
        struct cached_chain *slot = &self->chains[job->home_slot ^ way];
        if (slot->hash == job->chain.hash || !slot->node_plus_one)
            return slot;
    }
    return &self->chains[job->home_slot];
}

void stack_builder_start(struct stack_builder *self, struct stack_job *job)
{
    const struct perf_sample *sample = &job->sample;
    const struct perf_event *event = &self->header->events.list.items[sample->event];
    job->callers = callers_of(sample);
    job->cut = sample->lacks_deferred_frames                               ? CAUSE_DEFERRED_MISSING
               : !is_at_depth_limit(self, event, sample)                   ? CAUSE_NONE
               : event->max_stack && event->max_stack != USUAL_DEPTH_LIMIT ? CAUSE_REQUESTED_DEPTH
                                                                           : CAUSE_DEPTH_LIMIT;
    job->is_uprobe = event->type == EVENT_TRACEPOINT && sample->mode == MODE_USER;
    job->home_slot = NO_ID;
    if (job->callers.count && !sample->user_regs.count && !perf_event_has_lbr_stack(event)) {
        hash_chain(self, job);
        __builtin_prefetch(&self->chains[job->home_slot]);
    }
    u32 scope = raw_frames_scope(&job->exec_context, sample->mode, false);
    __builtin_prefetch(&self->raw_frames.cache[raw_frames_home_slot(scope, sample->ip)]);
}

struct raw_stack stack_builder_finish(struct stack_builder *self, const struct stack_job *job)
{
    const struct perf_sample *sample = &job->sample;
    struct cached_chain *cached = job->home_slot == NO_ID ? NULL : find_slot(self, job),
                        chain = job->chain;
    u32 leaf = raw_frames_resolve(&self->raw_frames, &job->exec_context,
                                  mode_in(sample, sample->mode), sample->ip, false);
    if (cached && cached->node_plus_one && cached->hash == chain.hash &&
        cached->more_hash == chain.more_hash)
        return (struct raw_stack){cached->node_plus_one - 1, leaf};

    self->raw_frames.is_uncacheable = false;
    chain.node_plus_one = build_callers(self, job, leaf) + 1;
    if (cached && !self->raw_frames.is_uncacheable)
        *cached = chain;
    return (struct raw_stack){chain.node_plus_one - 1, leaf};
}
