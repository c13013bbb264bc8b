#include "load/perf/stacks/user_frames.h"

#include "load/perf/stacks/branch_entries.h"
#include "symbolize/unwind/unwind.h"

/* The two depths that Intel's CPUs have had, for recordings that do not say. */
#define OLD_LBR_DEPTH 16
#define USUAL_LBR_DEPTH 32

#define SKID_LIMIT 3

/*
 * arm64 can sign a return address in the bits above those that addresses use. The recording does
 * not say how many those are, so the kernel's choices are tried, widest first.
 */
static u32 resolve_caller(struct stack_draft *self, const struct exec_context *exec_context,
                          const struct arch *arch, u64 addr, bool is_return)
{
    static const u8 address_widths[] = {52, 48, 47, 42, 39, 36};
    u32 raw_frame = raw_frames_resolve(self->raw_frames, exec_context, MODE_USER, addr, is_return);
    for (size_t i = 0; arch == &arch_arm64 && i < ARRAY_SIZE(address_widths) &&
                       !raw_frame_is_mapped(self->raw_frames, raw_frame);
         i++)
        raw_frame = raw_frames_resolve(self->raw_frames, exec_context, MODE_USER,
                                       addr & (BIT(address_widths[i]) - 1), is_return);
    return raw_frame;
}

struct rule_finder {
    struct raw_frames *raw_frames;
    const struct exec_context *exec_context;
};

static const struct unwind_rule *find_rule(void *context, u64 return_addr)
{
    const struct rule_finder *finder = context;
    u32 raw_frame =
        raw_frames_resolve(finder->raw_frames, finder->exec_context, MODE_USER, return_addr, true);
    return raw_frame_is_mapped(finder->raw_frames, raw_frame)
               ? raw_frames_unwind_rule(finder->raw_frames, raw_frame)
               : NULL;
}

static enum cause unwind(struct stack_draft *self, const struct perf_sample *sample,
                         const struct exec_context *exec_context, const struct arch *arch, u64 mask)
{
    struct unwinder unwinder;
    self->mark = MARK_NONE;
    struct stack_copy stack = {sample->user_stack, sample->stack_filled};
    if (!arch || !unwinder_init(&unwinder, arch, mask, (const u64 *)sample->user_regs.items, stack))
        return CAUSE_UNWIND_ARCHITECTURE;
    struct rule_finder finder = {self->raw_frames, exec_context};
    unwinder_set_rule_finder(&unwinder, find_rule, &finder);

    u32 raw_frame =
        raw_frames_resolve(self->raw_frames, exec_context, MODE_USER, unwinder.pc, false);
    if (sample->mode != MODE_USER) /* otherwise the leaf stands for this frame */
        vec_push(&self->frames, raw_frame);
    for (;;) {
        const struct object *object = raw_frame_key(self->raw_frames, raw_frame)->object;
        if (object && object->unknown_cause)
            return object->unknown_cause;
        const struct unwind_rule *rule = raw_frames_unwind_rule(self->raw_frames, raw_frame);
        if (!unwinder_step(&unwinder, rule))
            return unwinder.cause;
        raw_frame = resolve_caller(self, exec_context, arch, unwinder.pc, unwinder.pc_is_return);
        if (!raw_frame_is_mapped(self->raw_frames, raw_frame))
            return rule->kind == RULE_FRAME_POINTER ? rule->cause : CAUSE_STRAY_RETURN;
        vec_push(&self->frames, raw_frame);
    }
}

/*
 * An arm64 function that calls nothing need not save its return address, and then the chain of
 * frame pointers skips its caller. The link register has it, but only the unwind tables can say
 * that it has not been used for something else.
 */
static void insert_leaf_caller(struct stack_draft *self, const struct perf_sample *sample,
                               const struct exec_context *exec_context, u64 mask, size_t first_user)
{
    const struct arch *arch = &arch_arm64;
    if (!(mask & BIT(arch->link)) || first_user >= self->frames.count)
        return;
    const struct unwind_rule *rule =
        raw_frames_unwind_rule(self->raw_frames, self->frames.items[first_user]);
    if (rule->elf_machine != arch->elf_machine ||
        !(rule->kind == RULE_PLT_STUB || (rule->kind == RULE_CFI && !rule->return_is_saved)))
        return;

    u64 link = sample->user_regs.items[__builtin_popcountll(mask & (BIT(arch->link) - 1))];
    u32 caller = resolve_caller(self, exec_context, arch, link, true);
    size_t index = first_user + 1;
    if (!raw_frame_is_mapped(self->raw_frames, caller))
        return;
    if (self->mark)
        self->mark = MARK_CHAIN_WITH_LINK;
    if (index < self->frames.count && self->frames.items[index] == caller)
        return;
    vec_push(&self->frames, caller);
    u32 *frames = self->frames.items;
    memmove(frames + index + 1, frames + index, (self->frames.count - 1 - index) * sizeof *frames);
    frames[index] = caller;
}

/* Each entry is a call that has not returned, and `from` is the call instruction itself. */
static enum cause add_lbr_callers(struct stack_draft *self, const struct perf_sample *sample,
                                  const struct exec_context *exec_context, size_t first_user)
{
    const unaligned_u64 *entries = sample->branches.items;
    size_t count = sample->branches.count / BRANCH_WORDS;
    self->mark = MARK_NONE;
    if (first_user < self->frames.count)
        self->frames.count = first_user + 1;
    else
        vec_push(&self->frames,
                 raw_frames_resolve(self->raw_frames, exec_context, MODE_USER, entries[1], false));
    for (size_t i = 0; i < count && entries[i * BRANCH_WORDS]; i++)
        vec_push(&self->frames, raw_frames_resolve(self->raw_frames, exec_context, MODE_USER,
                                                   entries[i * BRANCH_WORDS], false));
    if (self->header->lbr_depth)
        return count >= self->header->lbr_depth ? CAUSE_LBR_DEPTH : CAUSE_NONE;
    self->passed_old_lbr_depth |= count > OLD_LBR_DEPTH;
    return count >= USUAL_LBR_DEPTH ? CAUSE_LBR_DEPTH
           : count == OLD_LBR_DEPTH ? CAUSE_OLD_LBR_DEPTH
                                    : CAUSE_NONE;
}

/* The hardware can go on recording for a few branches after the sampled instruction. */
static void skip_later_branches(struct stack_draft *self, struct branch_reader *reader)
{
    const char *sampled = raw_frames_with_symbol(self->raw_frames, self->frames.items[0])->symbol;
    struct branch_reader ahead = *reader;
    struct branch_entry entry;
    for (int i = 0; sampled && i < SKID_LIMIT && branch_reader_next(&ahead, &entry); i++) {
        if (raw_frames_with_symbol(self->raw_frames, entry.to)->symbol == sampled)
            return;
        if (raw_frames_with_symbol(self->raw_frames, entry.from)->symbol == sampled) {
            *reader = ahead;
            return;
        }
    }
}

static bool has_kernel_branches(const struct perf_event *event)
{
    u64 levels = event->branch_type & (BRANCH_USER | BRANCH_KERNEL);
    return levels ? levels & BRANCH_KERNEL : !(event->flags & ATTR_EXCLUDE_KERNEL);
}

/*
 * Going back in time, each return cancels one call, and a call that is left has not returned yet.
 * Nothing can be concluded beyond an entry of unknown kind.
 */
static void add_open_calls(struct stack_draft *self, struct branch_reader *reader)
{
    skip_later_branches(self, reader);
    size_t returns = 0;
    struct branch_entry entry;
    for (bool is_newest = true; branch_reader_next(reader, &entry); is_newest = false) {
        enum branch_kind kind = entry.kind;
        bool enters = branch_is_call(kind) || kind == KIND_SYSTEM_CALL || kind == KIND_INTERRUPT;
        bool leaves = kind == KIND_RETURN || kind == KIND_CONDITIONAL_RETURN ||
                      kind == KIND_SYSTEM_RETURN || kind == KIND_INTERRUPT_RETURN;
        /* With only user branches, the last of them says from where the kernel was entered. */
        bool to_kernel = raw_frame_is_in_kernel(self->raw_frames, entry.to),
             from_kernel = raw_frame_is_in_kernel(self->raw_frames, entry.from);
        bool user_only = !has_kernel_branches(reader->event);
        if (is_newest && reader->sample->mode == MODE_KERNEL && (user_only || !to_kernel) &&
            !(from_kernel && to_kernel) && raw_frame_is_mapped(self->raw_frames, entry.to))
            vec_push(&self->frames, to_kernel ? entry.from : entry.to);
        if (user_only && (to_kernel || from_kernel)) /* kernel entries and exits are not paired */
            continue;
        if (!enters && !leaves)
            return;
        if (enters && !returns)
            vec_push(&self->frames, entry.from);
        else
            returns += leaves ? 1 : -1;
    }
}

enum cause add_user_frames(struct stack_draft *self, const struct perf_sample *sample,
                           const struct exec_context *exec_context, size_t first_user,
                           enum cause chain_cut)
{
    const struct perf_event *event = &self->header->events.list.items[sample->event];
    if (sample_is_of_guest(sample))
        return chain_cut;
    if (sample->branches.count && perf_event_has_lbr_stack(event))
        return add_lbr_callers(self, sample, exec_context, first_user);
    if (perf_event_has_calls_and_returns(event) && !(event->sample_type & SAMPLE_CALLCHAIN) &&
        self->rebuilds_callers) {
        struct branch_reader reader =
            branch_reader_over(self->raw_frames, event, sample, exec_context);
        add_open_calls(self, &reader);
        return CAUSE_BRANCH_WINDOW;
    }
    if (!sample->user_regs.count)
        return chain_cut;

    u64 mask = event->user_regs_mask;
    const struct arch *arch = arch_of_task(self->header->arch, mask, sample->user_is_32_bit);
    bool chain_has_callers = self->frames.count > first_user + 1;
    if (perf_event_has_stack_copy(event) && (arch || !chain_has_callers)) {
        self->frames.count = MAX(first_user, 1);
        return unwind(self, sample, exec_context, arch, mask);
    }
    if (arch == &arch_arm64 && sample->chain.count)
        insert_leaf_caller(self, sample, exec_context, mask, first_user);
    return chain_cut;
}
