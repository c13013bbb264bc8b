#include "load/perf/stacks/branch_ranges.h"

#include "symbolize/code.h"
#include "symbolize/instructions.h"

#define ARM64_LENGTH 4

/* `perf inject` sets no filter at all for the branch stacks that it makes of a trace. */
bool records_every_branch(const struct perf_event *event)
{
    u64 filters = event->branch_type & BRANCH_KIND_FILTERS;
    return !filters || ((filters & BRANCH_ANY) && !(filters & BRANCH_CALL_STACK));
}

/* A system call is not among these, since a stack of user branches may well leave it out. */
static bool is_always_taken(enum branch_kind kind)
{
    return kind == KIND_JUMP || kind == KIND_INDIRECT_JUMP || kind == KIND_CALL ||
           kind == KIND_INDIRECT_CALL || kind == KIND_RETURN;
}

/* Code that cannot be decoded is given the benefit of the doubt. */
static bool can_fall_through(struct object *object, u64 first, u64 last)
{
    u64 offset = first;
    while (offset < last) {
        struct object_code code = object_code_at(object, offset, 0);
        struct x86_instruction instruction = {.length = ARM64_LENGTH};
        bool is_x86 = code.machine == EM_X86_64 || code.machine == EM_386;
        if (code.bytes.size && code.machine == EM_AARCH64)
            instruction.kind = object_branch_kind(object, offset);
        else if (!is_x86 || !x86_decode(code.bytes, object_code_width(&code), &instruction))
            return true;
        if (is_always_taken(instruction.kind))
            return false;
        offset += instruction.length;
    }
    return offset == last;
}

static u32 check_range(const struct raw_frame_key *first, const struct raw_frame_key *last)
{
    if (first->role != RAW_FRAME_EXACT || last->role != RAW_FRAME_EXACT ||
        first->object != last->object || !object_is_user_elf(first->object) ||
        last->offset < first->offset || last->offset - first->offset >= UINT32_MAX)
        return 0;
    return can_fall_through(first->object, first->offset, last->offset)
               ? (u32)(last->offset - first->offset) + 1
               : 0;
}

u32 branch_range_size(struct branch_ranges *ranges, const struct raw_frames *raw_frames, u32 first,
                      u32 last)
{
    size_t count = ranges->checked.count;
    struct checked_range *range =
        table_entry(&ranges->checked, &(struct checked_range_key){.first = first, .last = last});
    if (ranges->checked.count > count)
        range->size =
            check_range(raw_frame_key(raw_frames, first), raw_frame_key(raw_frames, last));
    return range->size;
}
