#include "load/pt/labels.h"

#include "symbolize/unwind/cfi.h"

void trace_labels_deinit(struct trace_labels *labels)
{
    table_deinit(&labels->list);
    vec_deinit(&labels->block_raw_frames);
}

static u32 raw_frame_in(struct trace_labels *labels, const struct pt_block *block, u64 offset,
                        enum raw_frame_role role)
{
    return raw_frames_intern(labels->raw_frames,
                             (struct raw_frame_key){.object = block->code->place.owner,
                                                    .offset = offset,
                                                    .jit_load = place_jit_load(&block->code->place),
                                                    .role = role});
}

static u32 label_of_raw_frame(struct trace_labels *labels, u32 raw_frame)
{
    return table_intern(&labels->list, &(struct trace_label_key){raw_frame, 0, 0});
}

static u32 nameless_label(struct trace_labels *labels, enum raw_frame_role role, enum cause why)
{
    return label_of_raw_frame(
        labels,
        raw_frames_intern(labels->raw_frames, (struct raw_frame_key){.role = role, .cause = why}));
}

u32 trace_label_of_cut(struct trace_labels *labels, enum cause why)
{
    return nameless_label(labels, RAW_FRAME_CUT, why);
}

static u32 label_of_block(struct trace_labels *labels, const struct pt_block *block)
{
    u64 offset = block->code->place.offset;
    struct trace_label_key key = {raw_frame_in(labels, block, offset, RAW_FRAME_EXACT),
                                  pt_block_size(block), block->code->place.version};
    u32 id = table_intern(&labels->list, &key);
    struct trace_label *label = &labels->list.items[id];
    if (!label->instructions) {
        label->instructions = block->count;
        label->first_raw_frame = labels->block_raw_frames.count;
        for (size_t i = 0; i < block->count; offset += block->code->lengths[i++])
            vec_push(&labels->block_raw_frames,
                     raw_frame_in(labels, block, offset, RAW_FRAME_EXACT));
    }
    return id;
}

/* Places that the command does not tell apart share a label. */
static u32 label_of_place(struct trace_labels *labels, const struct pt_block *block, u64 offset,
                          enum raw_frame_role role)
{
    struct inline_run alike = trace_world_namesake(labels->world, block->code->place.owner, offset,
                                                   block->code->symbol_offset);
    return label_of_raw_frame(
        labels, alike.valid_size
                    ? raw_frame_in(labels, block, alike.canonical_offset, RAW_FRAME_EXACT)
                    : raw_frame_in(labels, block, offset, role));
}

u32 trace_labels_add_leaf(struct trace_labels *labels, struct pt_block *block)
{
    if (!block)
        return nameless_label(labels, RAW_FRAME_UNMAPPED, CAUSE_UNMAPPED);
    u32 label = block->group
                    ? label_of_place(labels, block, block->code->place.offset, RAW_FRAME_EXACT)
                    : label_of_block(labels, block);
    block->labels[AS_LEAF] = label + 1;
    return label;
}

/* As in a sampled stack, a caller is at its return address less one. */
static u64 offset_of(const struct stack_frame *frame)
{
    u64 start = frame->block->code->place.offset;
    return frame->spot == SPOT_START ? start
           : frame->spot == SPOT_END ? start + pt_block_size(frame->block) - 1
                                     : start - 1;
}

u32 trace_labels_add_frame(struct trace_labels *labels, const struct stack_frame *frame)
{
    struct pt_block *block = frame->block;
    if (!block)
        return nameless_label(labels, RAW_FRAME_UNMAPPED,
                              frame->kind == FRAME_UNSEEN ? CAUSE_UNTRACED : CAUSE_UNMAPPED);
    enum raw_frame_role role = frame->spot == SPOT_START ? RAW_FRAME_EXACT : RAW_FRAME_RETURN;
    u32 label =
        frame->spot == SPOT_BEFORE_START
            ? label_of_raw_frame(labels, raw_frame_in(labels, block, offset_of(frame), role))
            : label_of_place(labels, block, offset_of(frame), role);
    if (frame->spot == SPOT_END)
        block->labels[AS_CALLER] = label + 1;
    return label;
}

void trace_labels_add_entry(struct trace_labels *labels, u32 id)
{
    struct trace_label *label = &labels->list.items[id];
    struct raw_frame_key key = *raw_frame_key(labels->raw_frames, label->key.raw_frame);
    key.role = key.role == RAW_FRAME_EXACT ? RAW_FRAME_ENTRY : key.role;
    label->entry_raw_frame = raw_frames_intern(labels->raw_frames, key) + 1;
}

const u32 *trace_label_raw_frames(const struct trace_labels *labels, u32 id, size_t *count)
{
    const struct trace_label *label = &labels->list.items[id];
    *count = MAX(label->instructions, 1);
    return label->instructions ? &labels->block_raw_frames.items[label->first_raw_frame]
                               : &label->key.raw_frame;
}

bool trace_frame_is_outermost(const struct stack_frame *frame)
{
    const struct unwind_rule *rule =
        frame->block ? object_unwind_rule(frame->block->code->place.owner, offset_of(frame), 0)
                     : NULL;
    return rule && rule->kind == RULE_OUTERMOST;
}
