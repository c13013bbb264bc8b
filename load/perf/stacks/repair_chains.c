#include "load/perf/stacks/repair_chains.h"

#include "base/text.h"
#include "load/perf/stacks/call_placer.h"
#include "load/perf/stacks/rewrite_stacks.h"
#include "symbolize/code.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/call_site.h"
#include "symbolize/unwind/frame_pointers.h"
#include "symbolize/unwind/start_up_code.h"

#define NOT_A_RETURN_ADDRESS NO_ID

/* What is known so far about a raw frame. */
struct raw_frame_facts {
    u8 state; /* enum frame_state */
    bool has_callee;

    /*
     * The raw frame of the function that the preceding instruction calls, or NOT_A_RETURN_ADDRESS.
     */
    u32 callee;
    u32 root_plus_one; /* its node in `roots`, if a chain ends at this frame */
};

struct node_facts {
    u8 mark;             /* enum chain_mark, of the chain that the node is part of */
    u32 callee_plus_one; /* its latest child node for the function that it calls */
};

struct repairer {
    struct aggregator *aggregator;
    struct raw_frames *raw_frames;
    struct raw_frame_facts *facts; /* for the raw frames that were counted */
    VEC(struct node_facts) nodes;
    struct call_placer placer;

    /*
     * The roots for chains that end early. Each is a mark, with or without a truncation above it.
     */
    struct prefix_tree roots;
    VEC(u32) root_nodes; /* the node of each root in the new tree */
};

/* Extends `self->nodes` as the new tree grows. */
static struct node_facts *facts_of_node(struct repairer *self, const node_list *nodes, u32 node)
{
    while (self->nodes.count <= node) {
        struct tree_node next = nodes->items[self->nodes.count];
        const struct raw_frame_key *raw_frame = raw_frame_key(self->raw_frames, next.value);
        u8 mark = self->nodes.items[next.parent].mark; /* a chain has only one */
        if (!mark && raw_frame->role == RAW_FRAME_MARK && raw_frame->offset != MARK_ZERO_ENTRY)
            mark = raw_frame->offset;
        vec_push(&self->nodes, {mark, 0});
    }
    return &self->nodes.items[node];
}

static bool file_offset_of(const struct elf_file *file, u64 elf_vaddr, u64 *offset)
{
    struct span code = elf_code_at(file, elf_vaddr);
    *offset = code.size ? code.bytes - file->bytes.bytes : 0;
    return code.size;
}

/* A PLT stub or a retpoline only jumps to another function, and its code does not say which. */
static bool is_trampoline(struct object *object, u64 offset)
{
    const char *symbol = object_symbol(object, offset);
    return symbol && (text_ends(symbol, "@plt") || text_starts(symbol, "__x86_indirect_thunk") ||
                      text_starts(symbol, "__llvm_retpoline"));
}

static u32 find_callee(struct repairer *self, u32 caller)
{
    struct raw_frame_key raw_frame = *raw_frame_key(self->raw_frames, caller),
                         skipped = {.role = RAW_FRAME_SKIPPED};
    const struct elf_file *file =
        object_is_user_elf(raw_frame.object) ? raw_frame.object->files.code : NULL;
    u64 elf_vaddr, target;
    /* Without the caller's code, we can tell neither what it called nor that it is invalid. */
    if (!file || self->facts[caller].state == FRAME_OF_SIGNAL)
        return raw_frames_intern(self->raw_frames, skipped);
    if (!object_elf_vaddr(raw_frame.object, raw_frame.offset, &elf_vaddr))
        return NOT_A_RETURN_ADDRESS;

    struct call_site call = call_site_before(file, elf_vaddr + 1);
    if (call.kind == CALL_NONE)
        return NOT_A_RETURN_ADDRESS;
    if (call.kind != CALL_DIRECT || !file_offset_of(file, call.target, &target) ||
        is_trampoline(raw_frame.object, target))
        return raw_frames_intern(self->raw_frames, skipped);
    return raw_frames_intern(self->raw_frames, (struct raw_frame_key){.object = raw_frame.object,
                                                                      .offset = target,
                                                                      .role = RAW_FRAME_UNPLACED});
}

static u32 callee_of(struct repairer *self, u32 caller)
{
    if (raw_frame_key(self->raw_frames, caller)->role != RAW_FRAME_RETURN)
        return NOT_A_RETURN_ADDRESS;
    struct raw_frame_facts *facts = &self->facts[caller];
    if (!facts->has_callee)
        facts->callee = find_callee(self, caller);
    facts->has_callee = true;
    return facts->callee;
}

static const char *symbol_of(struct repairer *self, u32 id)
{
    struct raw_frame *raw_frame = &self->raw_frames->table.items[id];
    if (!raw_frame->has_symbol && raw_frame->key.role <= RAW_FRAME_ENTRY)
        raw_frame->symbol = object_symbol(raw_frame->key.object, raw_frame->key.offset);
    raw_frame->has_symbol = true;
    return raw_frame->symbol;
}

static bool are_in_one_function(struct repairer *self, u32 a, u32 b)
{
    return raw_frame_key(self->raw_frames, a)->object ==
               raw_frame_key(self->raw_frames, b)->object &&
           symbol_of(self, a) && symbol_of(self, a) == symbol_of(self, b);
}

/* Returns the parent node for the last valid frame of a chain. Its callees keep the mark. */
static u32 end_chain(struct repairer *self, node_list *nodes, u32 raw_frame, enum chain_mark mark)
{
    struct raw_frame_facts *facts = &self->facts[raw_frame];
    if (!facts->root_plus_one) {
        struct raw_frame_key key = *raw_frame_key(self->raw_frames, raw_frame);
        bool is_whole =
            facts->state == FRAME_OUTERMOST || is_start_up_frame(key.object, key.offset);
        struct raw_frame_key cut = {.object = key.object,
                                    .role = RAW_FRAME_TRUNCATED,
                                    .cause = CAUSE_FRAME_POINTER_OMITTED};
        u32 root = is_whole ? TREE_ROOT
                            : prefix_tree_child(&self->roots, TREE_ROOT,
                                                raw_frames_intern(self->raw_frames, cut));
        facts->root_plus_one = root + 1;
    }
    u32 root = prefix_tree_child(&self->roots, facts->root_plus_one - 1,
                                 raw_frames_mark(self->raw_frames, mark));
    /* Each of these few roots is added to the new tree once. */
    while (self->root_nodes.count <= root) {
        struct tree_node next = self->roots.nodes.items[self->root_nodes.count];
        vec_push(&self->root_nodes,
                 add_node(nodes, self->root_nodes.items[next.parent], next.value));
    }
    return self->root_nodes.items[root];
}

/* Linux 6.12 and later add the caller themselves, for a uprobe on one of these two instructions. */
static bool begins_function(const struct raw_frame_key *raw_frame)
{
    struct span code = object_code_at(raw_frame->object, raw_frame->offset, 0).bytes;
    return span_starts(code, "\x55", 1) /* push %rbp */ ||
           span_starts(code, "\xf3\x0f\x1e\xfa", 4) /* endbr64 */;
}

static bool has_true_caller(const struct raw_frame_key *raw_frame, enum chain_mark mark)
{
    return raw_frame->role == RAW_FRAME_EXACT &&
           (mark == MARK_CHAIN_WITH_LINK ||
            (mark == MARK_CHAIN_OF_UPROBE && begins_function(raw_frame)));
}

static u32 repair_frame(struct repairer *self, node_list *nodes, u32 callers, u32 raw_frame,
                        enum chain_mark mark)
{
    enum frame_state state = self->facts[raw_frame].state;
    struct tree_node above = nodes->items[callers];
    const struct raw_frame_key *key = raw_frame_key(self->raw_frames, raw_frame);
    bool is_last = raw_frame_key(self->raw_frames, above.value)->role == RAW_FRAME_MARK;
    if ((is_last && above.parent != TREE_ROOT) /* the chain was cut at the depth limit */ ||
        (!is_last && has_true_caller(key, mark)) ||
        (state == FRAME_OF_GO_LEAF && key->role != RAW_FRAME_EXACT))
        return callers;

    u32 callee = state == FRAME_OUTERMOST ? NOT_A_RETURN_ADDRESS : callee_of(self, above.value);
    if (callee == NOT_A_RETURN_ADDRESS)
        return state == FRAME_OF_GO_LEAF ? callers : end_chain(self, nodes, raw_frame, mark);
    /* Hand-written code can set a frame pointer without saying so in its tables. */
    if (are_in_one_function(self, callee, raw_frame))
        return callers;
    callee = call_placer_place(&self->placer, callee, raw_frame);
    u32 *child_plus_one = &self->nodes.items[callers].callee_plus_one;
    if (!*child_plus_one || nodes->items[*child_plus_one - 1].value != callee)
        *child_plus_one = add_node(nodes, callers, callee) + 1;
    return *child_plus_one - 1;
}

/* Without tables, as in the kernel, the link register is stale if it is within the function. */
static u32 repair_ppc64_frame(struct repairer *self, node_list *nodes, u32 callers, u32 raw_frame)
{
    struct tree_node link = nodes->items[callers], slot = nodes->items[link.parent];
    bool link_is_chain_end = self->nodes.items[link.parent].mark == MARK_NONE;
    if (raw_frame_key(self->raw_frames, raw_frame)->role != RAW_FRAME_EXACT || link_is_chain_end ||
        raw_frame_key(self->raw_frames, link.value)->role == RAW_FRAME_EXACT)
        return callers;
    bool has_slot = self->nodes.items[slot.parent].mark != MARK_NONE &&
                    raw_frame_key(self->raw_frames, slot.value)->role != RAW_FRAME_EXACT;
    switch (self->facts[raw_frame].state) {
    case FRAME_LINK_STALE:
        return link.parent;
    case FRAME_SLOT_STALE:
        return has_slot ? add_node(nodes, slot.parent, link.value) : callers;
    case FRAME_NOT_ALLOCATED:
        return callers;
    default:
        return link.value == slot.value || are_in_one_function(self, link.value, raw_frame)
                   ? link.parent
                   : callers;
    }
}

static u32 choose_callers(void *context, node_list *nodes, u32 callers, u32 raw_frame)
{
    struct repairer *self = context;
    enum frame_state state = self->facts[raw_frame].state;
    bool may_lack_callers =
        state == FRAME_POINTER_OMITTED || state == FRAME_OF_GO_LEAF || state == FRAME_OUTERMOST;
    if (!may_lack_callers && !self->aggregator->builder.is_ppc64)
        return callers;
    enum chain_mark mark = facts_of_node(self, nodes, callers)->mark;
    if (mark == MARK_NONE)
        return callers;
    return self->aggregator->builder.is_ppc64 ? repair_ppc64_frame(self, nodes, callers, raw_frame)
                                              : repair_frame(self, nodes, callers, raw_frame, mark);
}

struct repair_job {
    struct aggregator *aggregator;
    struct call_lists *call_lists;
};

static void repair_aggregator(void *argument)
{
    const struct repair_job *job = argument;
    struct repairer self = {.aggregator = job->aggregator};
    self.raw_frames = &self.aggregator->builder.raw_frames;
    self.facts = NEW_ARRAY(struct raw_frame_facts, self.raw_frames->table.count);
    for (size_t i = 0; i < self.raw_frames->table.count; i++) {
        const struct raw_frame_key *raw_frame = raw_frame_key(self.raw_frames, i);
        if (raw_frame->role <= RAW_FRAME_RETURN)
            self.facts[i].state = object_frame_state(raw_frame->object, raw_frame->offset);
    }
    vec_reserve(&self.nodes, rewritten_size(self.aggregator));
    vec_push(&self.nodes, {MARK_NONE, 0});
    prefix_tree_init(&self.roots);
    vec_push(&self.root_nodes, TREE_ROOT);
    call_placer_init(&self.placer, self.raw_frames, job->call_lists);
    rewrite_stacks(self.aggregator, choose_callers, &self);
    call_placer_deinit(&self.placer);
    prefix_tree_deinit(&self.roots);
    vec_deinit(&self.root_nodes);
    vec_deinit(&self.nodes);
    free(self.facts);
}

static void read_frame_states(void *object)
{
    object_read_frame_states(object);
}

void repair_chains(struct workers *workers)
{
    bool has_chains = false;
    vec_foreach (aggregator, &workers->aggregators)
        has_chains |= (*aggregator)->builder.has_marks;
    if (!has_chains)
        return;

    struct pool *pool = workers->options->pool;
    struct job_group group = {0};
    vec_foreach (object, &workers->symbolizer->objects) {
        if ((*object)->samples.count)
            pool_submit(pool, &group, read_frame_states, *object);
    }
    pool_wait(pool, &group);

    struct call_lists call_lists;
    call_lists_init(&call_lists);
    VEC(struct repair_job) jobs = {0};
    vec_foreach (aggregator, &workers->aggregators)
        vec_push(&jobs, {.aggregator = *aggregator, .call_lists = &call_lists});
    pool_run_each(pool, repair_aggregator, jobs.items, jobs.count);
    vec_deinit(&jobs);
    call_lists_deinit(&call_lists);
}
