#include "load/pt/labels.h"

#include "symbolize/unwind/cfi.h"

void trace_labels_deinit(struct trace_labels *labels)
{
    table_deinit(&labels->list);
    vec_deinit(&labels->block_sites);
}

static u32 site_in(struct trace_labels *labels, const struct pt_block *block, u64 offset,
                   enum site_role role)
{
    return sites_intern(labels->sites,
                        (struct site_key){.object = block->code->place.owner,
                                          .offset = offset,
                                          .jit_load = place_jit_load(&block->code->place),
                                          .role = role});
}

static u32 label_of_site(struct trace_labels *labels, u32 site)
{
    return table_intern(&labels->list, &(struct trace_label_key){site, 0, 0});
}

static u32 nameless_label(struct trace_labels *labels, enum site_role role, enum gap why)
{
    return label_of_site(labels,
                         sites_intern(labels->sites, (struct site_key){.role = role, .gap = why}));
}

u32 trace_label_of_cut(struct trace_labels *labels, enum gap why)
{
    return nameless_label(labels, SITE_CUT, why);
}

static u32 label_of_block(struct trace_labels *labels, const struct pt_block *block)
{
    u64 offset = block->code->place.offset;
    struct trace_label_key key = {site_in(labels, block, offset, SITE_EXACT), pt_block_size(block),
                                  block->code->place.version};
    u32 id = table_intern(&labels->list, &key);
    struct trace_label *label = &labels->list.items[id];
    if (!label->instructions) {
        label->instructions = block->count;
        label->first_site = labels->block_sites.count;
        for (size_t i = 0; i < block->count; offset += block->code->lengths[i++])
            vec_push(&labels->block_sites, site_in(labels, block, offset, SITE_EXACT));
    }
    return id;
}

/* Places that the command does not tell apart share a label. */
static u32 label_of_place(struct trace_labels *labels, const struct pt_block *block, u64 offset,
                          enum site_role role)
{
    struct inline_run alike = trace_world_namesake(labels->world, block->code->place.owner, offset,
                                                   block->code->symbol_offset);
    return label_of_site(labels, alike.reach ? site_in(labels, block, alike.namesake, SITE_EXACT)
                                             : site_in(labels, block, offset, role));
}

u32 trace_labels_add_leaf(struct trace_labels *labels, struct pt_block *block)
{
    if (!block)
        return nameless_label(labels, SITE_UNMAPPED, GAP_UNMAPPED);
    u32 label = block->group ? label_of_place(labels, block, block->code->place.offset, SITE_EXACT)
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
        return nameless_label(labels, SITE_UNMAPPED,
                              frame->kind == FRAME_UNSEEN ? GAP_UNTRACED : GAP_UNMAPPED);
    enum site_role role = frame->spot == SPOT_START ? SITE_EXACT : SITE_RETURN;
    u32 label = frame->spot == SPOT_BEFORE_START
                    ? label_of_site(labels, site_in(labels, block, offset_of(frame), role))
                    : label_of_place(labels, block, offset_of(frame), role);
    if (frame->spot == SPOT_END)
        block->labels[AS_CALLER] = label + 1;
    return label;
}

void trace_labels_add_entry(struct trace_labels *labels, u32 id)
{
    struct trace_label *label = &labels->list.items[id];
    struct site_key key = *site_key(labels->sites, label->key.site);
    key.role = key.role == SITE_EXACT ? SITE_ENTRY : key.role;
    label->entry_site = sites_intern(labels->sites, key) + 1;
}

const u32 *trace_label_sites(const struct trace_labels *labels, u32 id, size_t *count)
{
    const struct trace_label *label = &labels->list.items[id];
    *count = MAX(label->instructions, 1);
    return label->instructions ? &labels->block_sites.items[label->first_site] : &label->key.site;
}

bool trace_frame_is_outermost(const struct stack_frame *frame)
{
    const struct unwind_rule *rule =
        frame->block ? object_unwind_rule(frame->block->code->place.owner, offset_of(frame), 0)
                     : NULL;
    return rule && rule->kind == RULE_OUTERMOST;
}
