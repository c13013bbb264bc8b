#include "profile/analysis/address_ranges.h"

#define LEAST_BLOCK_SIZE 16
#define GREATEST_BLOCK_SIZE BIT(31)

static bool share_block(const struct heat_instruction_key *a, const struct heat_instruction_key *b,
                        u64 range)
{
    return a->object == b->object && a->function == b->function &&
           (a->address ^ b->address) < range;
}

/* `stay_apart` marks the instructions that each start a range. It may be NULL. */
static void gather(struct address_ranges *self, const struct heat *heat, const bool *stay_apart)
{
    struct heat_sum sum = {0};
    self->list.count = 0;
    vec_foreach (instruction, &heat->instructions) {
        if (!self->list.count ||
            (stay_apart && stay_apart[instruction - heat->instructions.items]) ||
            !share_block(&instruction[-1].key, &instruction->key, self->range)) {
            vec_push(&self->list, {.first = instruction});
            sum = (struct heat_sum){0};
        }
        heat_sum_add(&sum, instruction);
        vec_last(&self->list)->set = sum.set;
        vec_last(&self->list)->end = sum.end;
    }
}

static int compare_hits(const void *a, const void *b, void *context)
{
    const struct address_range *list = context;
    u32 x = *(const u32 *)a, y = *(const u32 *)b;
    int order = COMPARE(list[y].set.hits, list[x].set.hits);
    return order ? order : COMPARE(x, y);
}

/*
 * Marks the instructions of the hottest ranges, for as many ranges as can be split up within
 * `limit`.
 */
static bool *find_hottest(const struct address_ranges *self, const struct heat *heat, size_t limit)
{
    bool *is_hot = NEW_ARRAY(bool, heat->instructions.count);
    u32 *order = sorted_ids(self->list.count, compare_hits, self->list.items);
    for (size_t i = 0, count = self->list.count; i < self->list.count; i++) {
        const struct address_range *hot = &self->list.items[order[i]];
        count += hot->set.instructions - 1;
        if (count > limit)
            break;
        memset(&is_hot[hot->first - heat->instructions.items], true, hot->set.instructions);
    }
    free(order);
    return is_hot;
}

static void find_locations(struct address_ranges *self, const struct heat *heat)
{
    VEC(u32) of_instruction = {0};
    vec_reserve(&of_instruction, heat->instructions.count);
    for (u32 i = 0; i < self->list.count; i++) {
        for (size_t left = self->list.items[i].set.instructions; left; left--)
            vec_push(&of_instruction, i);
    }
    u32 *ids = self->of_location = heat_find_instructions(heat);
    for (size_t i = 0; i < profile_location_count(heat->selection->profile); i++)
        ids[i] = ids[i] == NO_ID ? NO_ID : of_instruction.items[ids[i]];
    vec_deinit(&of_instruction);
}

void address_ranges_init(struct address_ranges *self, const struct heat *heat, size_t limit)
{
    *self = (struct address_ranges){0};
    if (heat->instructions.count <= limit) {
        gather(self, heat, NULL);
    } else {
        /* Half of the limit is kept for splitting up the hottest ranges. */
        do {
            self->range = MAX(2 * self->range, LEAST_BLOCK_SIZE);
            gather(self, heat, NULL);
        } while (self->list.count > limit / 2 && self->range < GREATEST_BLOCK_SIZE);
        bool *is_hot = find_hottest(self, heat, limit);
        gather(self, heat, is_hot);
        free(is_hot);
    }
    find_locations(self, heat);
}

void address_ranges_deinit(struct address_ranges *ranges)
{
    vec_deinit(&ranges->list);
    free(ranges->of_location);
}
