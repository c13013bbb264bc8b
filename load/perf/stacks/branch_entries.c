#include "load/perf/stacks/branch_entries.h"

#include "symbolize/instructions.h"

#define FLAG_MISPREDICTED BIT(0)
#define FLAG_PREDICTED BIT(1)
#define CYCLES_OF(flags) ((flags) >> 4 & 0xffff)
#define KIND_OF(flags) ((flags) >> 20 & 0xf)
#define KIND_EXTENDED 15 /* PERF_BR_EXTEND_ABI: a fault, whose kind is in new_type */

/* A branch entry does not say which CPU mode its addresses belong to. */
static u32 resolve(struct branch_reader *self, u64 addr)
{
    enum cpu_mode mode = self->sample->mode;
    bool in_guest = self->sample->guest || mode_is_guest(mode);
    bool is_high =
        addr >> 63 || (!self->raw_frames->symbolizer->origin.is_64_bit && addr >> 31 == 1);
    if (in_guest)
        return raw_frames_resolve(self->raw_frames, self->exec_context,
                                  is_high ? MODE_GUEST_KERNEL : MODE_GUEST_USER, addr, false);
    u32 raw_frame =
        raw_frames_resolve(self->raw_frames, self->exec_context, MODE_USER, addr, false);
    if (is_high && !raw_frame_is_mapped(self->raw_frames, raw_frame))
        return raw_frames_resolve(self->raw_frames, self->exec_context, MODE_KERNEL, addr, false);
    return raw_frame;
}

static enum branch_kind kind_in_code(struct raw_frames *raw_frames, u32 id)
{
    struct raw_frame *raw_frame = &raw_frames->table.items[id];
    if (unlikely(!raw_frame->has_branch_kind) && raw_frame->key.role == RAW_FRAME_EXACT)
        raw_frame->branch_kind = object_branch_kind(raw_frame->key.object, raw_frame->key.offset);
    raw_frame->has_branch_kind = true;
    return raw_frame->branch_kind;
}

/* Where only calls and returns are recorded, the calls are those that go to a function's start. */
static enum branch_kind kind_by_target(struct raw_frames *raw_frames, u32 id)
{
    const struct raw_frame *raw_frame = raw_frames_with_symbol(raw_frames, id);
    return !raw_frame->symbol ? KIND_UNKNOWN : raw_frame->starts_symbol ? KIND_CALL : KIND_RETURN;
}

static enum branch_kind kind_by_filter(u64 branch_type)
{
    switch (branch_type & BRANCH_KIND_FILTERS) {
    case BRANCH_ANY_CALL:
    case BRANCH_DIRECT_CALL:
    case BRANCH_CALL_STACK:
        return KIND_CALL;
    case BRANCH_ANY_RETURN:
        return KIND_RETURN;
    case BRANCH_INDIRECT_CALL:
        return KIND_INDIRECT_CALL;
    case BRANCH_INDIRECT_JUMP:
        return KIND_INDIRECT_JUMP;
    case BRANCH_CONDITIONAL:
        return KIND_CONDITIONAL;
    default:
        return KIND_UNKNOWN;
    }
}

static enum branch_kind kind_of(struct branch_reader *self, const struct branch_entry *entry,
                                u64 flags)
{
    if (KIND_OF(flags))
        return KIND_OF(flags) == KIND_EXTENDED ? KIND_INTERRUPT : KIND_OF(flags);
    enum branch_kind kind = kind_in_code(self->raw_frames, entry->from);
    /* An interrupt comes "from" whatever instruction was next. */
    bool from_kernel = raw_frame_is_in_kernel(self->raw_frames, entry->from),
         to_kernel = raw_frame_is_in_kernel(self->raw_frames, entry->to);
    if (kind && to_kernel)
        return kind == KIND_SYSTEM_CALL ? kind : KIND_INTERRUPT;
    if (from_kernel && !to_kernel &&
        raw_frame_key(self->raw_frames, entry->to)->role == RAW_FRAME_EXACT)
        return KIND_RETURN;
    if (kind)
        return kind;
    return perf_event_has_calls_and_returns(self->event)
               ? kind_by_target(self->raw_frames, entry->to)
               : kind_by_filter(self->event->branch_type);
}

bool branch_reader_next(struct branch_reader *self, struct branch_entry *entry)
{
    const struct words *words = &self->sample->branches;
    u64 flags;
    do {
        if (self->next_word >= words->count)
            return false;
        entry->from_addr = words->items[self->next_word];
        entry->to_addr = words->items[self->next_word + 1];
        flags = words->items[self->next_word + 2];
        self->next_word += BRANCH_WORDS;
    } while (!entry->from_addr && !entry->to_addr);

    entry->from = resolve(self, entry->from_addr);
    entry->to = resolve(self, entry->to_addr);
    entry->kind = kind_of(self, entry, flags);
    /* If flags or cycles were not requested, their bits hold whatever the hardware left there. */
    u64 unwanted = self->event->branch_type;
    u64 prediction = unwanted & BRANCH_NO_FLAGS ? 0 : flags & (FLAG_MISPREDICTED | FLAG_PREDICTED);
    entry->counts =
        (struct branch_counts){.entries = 1,
                               .with_prediction = prediction != 0,
                               .mispredicted = prediction & FLAG_MISPREDICTED,
                               .cycles = unwanted & BRANCH_NO_CYCLES ? 0 : CYCLES_OF(flags)};
    return true;
}
