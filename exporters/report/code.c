#include "exporters/report/code.h"

#include "exporters/report/branches.h"
#include "exporters/report/limit.h"
#include "exporters/report/stacks.h"
#include "profile/analysis/address_ranges.h"
#include "profile/analysis/pruned/prune.h"

/* The hits of all of a profile's events together. */
struct code {
    struct selection all;
    struct heat heat;
    struct address_ranges ranges;
};

static void code_init(struct code *code, const struct packer *self)
{
    size_t events = self->profile->events.count;
    *code = (struct code){
        .all = {self->profile, NEW_ARRAY(bool, events), events, .by_samples = self->by_samples}};
    memset(code->all.events, true, events);
    if (!selection_has_addresses(&code->all))
        return;
    heat_init(&code->heat, &code->all);
    address_ranges_init(&code->ranges, &code->heat, self->limit / COST_OF_AN_INSTRUCTION);
}

static void code_deinit(struct code *code)
{
    address_ranges_deinit(&code->ranges);
    heat_deinit(&code->heat);
    free(code->all.events);
}

/* Counts the units of this size (bytes, cache lines or pages) in the range that are not `used`. */
static u64 count_unused(const struct address_range *range, u64 size, u64 used)
{
    u64 start = range->first->key.address;
    return (range->end - 1) / size + 1 - start / size - used;
}

/* JavaScript's numbers cannot hold an address, so it is packed as two halves. */
static void pack_instructions(const struct packer *self, const struct code *code)
{
    struct pack *pack = self->pack;
    __auto_type list = &code->ranges.list;
    json_begin_object(self->json, "spots");
    json_flag(self->json, "hasLengths", code->heat.has_lengths);
    json_number(self->json, "range", code->ranges.range);
    pack_column(pack, "object", at, list, path_of(self, at->first->key.object));
    pack_column(pack, "high", at, list, at->first->key.address >> 32);
    pack_column(
        pack, "lowStep", at, list,
        (u32)(at->first->key.address - (at == list->items ? 0 : at[-1].first->key.address)));
    pack_column(pack, "length", at, list, at->end - at->first->key.address);
    pack_column(pack, "function", at, list, text_of(self, at->first->key.function));
    pack_column(pack, "disassembly", at, list,
                text_of(self, at->set.instructions > 1 ? NO_ID : at->first->disassembly));
    pack_column(pack, "instructions", at, list, at->set.instructions);
    pack_column(pack, "idleBytes", at, list, count_unused(at, 1, at->set.bytes));
    pack_column(pack, "idleLines", at, list, count_unused(at, CACHE_LINE_SIZE, at->set.lines));
    pack_column(pack, "idlePages", at, list, count_unused(at, PAGE_SIZE_COUNTED, at->set.pages));
    json_end_object(self->json);
}

u32 *pack_sampled_code(const struct packer *self)
{
    struct code code;
    code_init(&code, self);
    pack_instructions(self, &code);
    u32 *range_of = code.ranges.of_location;
    code.ranges.of_location = NULL;
    code_deinit(&code);
    return range_of;
}

/* Packs nothing and returns false if the stacks lack callers or exceed the limit. */
static bool pack_with_stacks(const struct packer *self, const struct code *code,
                             const struct timeline *clock)
{
    const struct profile *profile = self->profile;
    if (profile->inputs.items->trace.lacks_callers || profile->rows.count > self->limit)
        return false;
    struct timeline timeline = {0};
    struct pruned_tree tree;
    if (clock->samples.count && !profile->inputs.items->trace.lacks_times)
        timeline_init_beside(&timeline, profile, clock);
    pruned_tree_init(&tree, profile, self->listed_of, self->pack->pool);
    struct tree_scores scores;
    tree_scores_init(&scores, &tree, &timeline);
    pruned_tree_finish(&tree, &scores, SIZE_MAX, self->pack->pool);
    tree_scores_deinit(&scores);
    pack_stacks(self, &tree, code->ranges.of_location, &timeline);
    pruned_tree_deinit(&tree);
    timeline_deinit(&timeline);
    return true;
}

/* An instruction has a row for each thread, so with many threads fewer instructions fit. */
static void pack_without_stacks(const struct packer *self, struct code *code)
{
    struct pruned_tree tree;
    struct pruned_rows rows;
    const struct timeline none = {0};
    pruned_tree_init_flat(&tree, self->profile, self->listed_of);
    pruned_rows_init(&rows, &tree, code->ranges.of_location, &none, self->pack->pool);
    if (rows.list.count > self->limit) {
        size_t room = code->ranges.list.count * self->limit / rows.list.count;
        pruned_rows_deinit(&rows);
        address_ranges_deinit(&code->ranges);
        address_ranges_init(&code->ranges, &code->heat, room);
        pruned_rows_init(&rows, &tree, code->ranges.of_location, &none, self->pack->pool);
    }
    pack_rows(self, &tree, &rows);
    pruned_rows_deinit(&rows);
    pruned_tree_deinit(&tree);
}

void pack_traced_code(const struct packer *self, const struct timeline *clock)
{
    struct code code;
    code_init(&code, self);
    json_begin_object(self->json, "traced");
    if (!pack_with_stacks(self, &code, clock))
        pack_without_stacks(self, &code);
    pack_branches(self, clock);
    json_end_object(self->json);
    pack_instructions(self, &code);
    code_deinit(&code);
}
