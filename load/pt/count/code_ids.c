#include "load/pt/count/code_ids.h"

#include "symbolize/unwind/cfi.h"

void code_ids_init(struct code_ids *ids, struct raw_frames *raw_frames,
                   const struct trace_image *image)
{
    *ids = (struct code_ids){.raw_frames = raw_frames, .image = image};
}

void code_ids_deinit(struct code_ids *ids)
{
    table_deinit(&ids->list);
    vec_deinit(&ids->block_raw_frames);
}

static u32 intern_raw_frame(struct code_ids *ids, const struct pt_block *block, u64 offset,
                            enum raw_frame_role role)
{
    return raw_frames_intern(ids->raw_frames,
                             (struct raw_frame_key){.object = block->code->address.object,
                                                    .offset = offset,
                                                    .jit_load = jit_load_of(&block->code->address),
                                                    .role = role});
}

static u32 id_of_raw_frame(struct code_ids *ids, u32 raw_frame)
{
    return table_intern(&ids->list, &(struct code_key){raw_frame, 0, 0});
}

static u32 id_of_unknown(struct code_ids *ids, enum raw_frame_role role, enum cause why)
{
    return id_of_raw_frame(
        ids,
        raw_frames_intern(ids->raw_frames, (struct raw_frame_key){.role = role, .cause = why}));
}

u32 code_id_of_truncation(struct code_ids *ids, enum cause why)
{
    return id_of_unknown(ids, RAW_FRAME_TRUNCATED, why);
}

static u32 id_of_block(struct code_ids *ids, const struct pt_block *block)
{
    u64 offset = block->code->address.offset;
    struct code_key key = {intern_raw_frame(ids, block, offset, RAW_FRAME_EXACT),
                           pt_block_size(block), block->code->address.version};
    u32 id = table_intern(&ids->list, &key);
    struct code_entry *entry = &ids->list.items[id];
    if (!entry->instructions) {
        entry->instructions = block->count;
        entry->first_raw_frame = ids->block_raw_frames.count;
        for (size_t i = 0; i < block->count; offset += block->code->lengths[i++])
            vec_push(&ids->block_raw_frames, intern_raw_frame(ids, block, offset, RAW_FRAME_EXACT));
    }
    return id;
}

/* Instructions that the command need not tell apart share an id. */
static u32 id_of_instruction(struct code_ids *ids, const struct pt_block *block, u64 offset,
                             enum raw_frame_role role)
{
    struct inline_run run = trace_image_canonical_run(ids->image, block->code->address.object,
                                                      offset, block->code->symbol_offset);
    return id_of_raw_frame(
        ids, run.valid_size ? intern_raw_frame(ids, block, run.canonical_offset, RAW_FRAME_EXACT)
                            : intern_raw_frame(ids, block, offset, role));
}

u32 code_ids_add_leaf(struct code_ids *ids, struct pt_block *block)
{
    if (!block)
        return id_of_unknown(ids, RAW_FRAME_UNMAPPED, CAUSE_UNMAPPED);
    u32 id = !block->is_alone
                 ? id_of_instruction(ids, block, block->code->address.offset, RAW_FRAME_EXACT)
                 : id_of_block(ids, block);
    block->user_data[AS_LEAF] = id + 1;
    return id;
}

/* As in a sampled stack, a caller's address is its return address minus one. */
static u64 offset_of(const struct stack_frame *frame)
{
    u64 start = frame->block->code->address.offset;
    return frame->position == AT_BLOCK_START ? start
           : frame->position == AT_BLOCK_END ? start + pt_block_size(frame->block) - 1
                                             : start - 1;
}

u32 code_ids_add_caller(struct code_ids *ids, const struct stack_frame *frame)
{
    struct pt_block *block = frame->block;
    if (!block)
        return id_of_unknown(ids, RAW_FRAME_UNMAPPED,
                             frame->kind == FRAME_UNTRACED ? CAUSE_UNTRACED : CAUSE_UNMAPPED);
    enum raw_frame_role role =
        frame->position == AT_BLOCK_START ? RAW_FRAME_EXACT : RAW_FRAME_RETURN;
    u32 id = frame->position == BEFORE_BLOCK
                 ? id_of_raw_frame(ids, intern_raw_frame(ids, block, offset_of(frame), role))
                 : id_of_instruction(ids, block, offset_of(frame), role);
    if (frame->position == AT_BLOCK_END)
        block->user_data[AS_CALLER] = id + 1;
    return id;
}

void code_ids_add_entry_frame(struct code_ids *ids, u32 id)
{
    struct code_entry *entry = &ids->list.items[id];
    struct raw_frame_key key = *raw_frame_key(ids->raw_frames, entry->key.raw_frame);
    key.role = key.role == RAW_FRAME_EXACT ? RAW_FRAME_ENTRY : key.role;
    entry->entry_raw_frame = raw_frames_intern(ids->raw_frames, key) + 1;
}

const u32 *code_id_raw_frames(const struct code_ids *ids, u32 id, size_t *count)
{
    const struct code_entry *entry = &ids->list.items[id];
    *count = MAX(entry->instructions, 1);
    return entry->instructions ? &ids->block_raw_frames.items[entry->first_raw_frame]
                               : &entry->key.raw_frame;
}

bool trace_frame_is_outermost(const struct stack_frame *frame)
{
    const struct unwind_rule *rule =
        frame->block ? object_unwind_rule(frame->block->code->address.object, offset_of(frame), 0)
                     : NULL;
    return rule && rule->kind == RULE_OUTERMOST;
}
