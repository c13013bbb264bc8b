#include "profile/analysis/heat.h"

bool selection_has_addresses(const struct selection *selection)
{
    vec_foreach (row, &selection->profile->rows) {
        if (selection_has(selection, &row->key) &&
            profile_leaf(selection->profile, row->key.stack)->address)
            return true;
    }
    return false;
}

static u64 hits_of(const struct heat *heat, const struct row *row)
{
    if (!selection_has(heat->selection, &row->key))
        return 0;
    return heat->is_exact || !row->weight.samples ? selection_value(heat->selection, row->weight)
                                                  : row->weight.samples;
}

static struct heat_instruction_key key_of(const struct profile *profile, u32 id)
{
    const struct location *location = profile_location(profile, id);
    return (struct heat_instruction_key){.address = location->address,
                                         .object = location->object,
                                         .function = profile_real_name(profile, id)};
}

struct location_hits {
    u64 hits;
    bool has_run;
};

/*
 * Returns each location's hits. An instruction that took no time by a trace's clock still ran, so
 * the rows of all the trace's events show that.
 */
static struct location_hits *sum_by_location(const struct heat *heat)
{
    const struct profile *profile = heat->selection->profile;
    struct location_hits *sums = NEW_ARRAY(struct location_hits, profile_location_count(profile));
    vec_foreach (row, &profile->rows) {
        u64 hits = hits_of(heat, row);
        struct location_hits *sum = &sums[profile->stacks.nodes.items[row->key.stack].value];
        sum->hits = add_saturating(sum->hits, hits);
        sum->has_run |= hits || (heat->is_exact && profile->events.items[row->key.event].is_exact);
    }
    return sums;
}

static void add_instructions(struct heat *heat)
{
    const struct profile *profile = heat->selection->profile;
    struct location_hits *sums = sum_by_location(heat);
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        if (!sums[id].has_run)
            continue;
        u64 hits = sums[id].hits;
        const struct location *location = profile_location(profile, id);
        struct heat_instruction_key key = key_of(profile, id);
        struct heat_instruction *instruction = table_entry(&heat->instructions, &key);
        instruction->hits = add_saturating(instruction->hits, hits);
        instruction->length = MAX(instruction->length, MAX(location->length, 1));
        if (profile_compare_texts(profile, location->disassembly, instruction->disassembly) > 0)
            instruction->disassembly = location->disassembly;
        heat->has_lengths &= location->length != 0;

        struct working_set *set =
            &table_entry(&heat->objects,
                         &(struct heat_sum_key){.object = key.object, .function = EMPTY_TEXT})
                 ->set;
        set->hits = add_saturating(set->hits, hits);
    }
    free(sums);
}

static int compare_objects(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct heat_sum *x = a, *y = b;
    int order = COMPARE(y->set.hits, x->set.hits);
    return order ? order : COMPARE(x->key.object, y->key.object);
}

static const struct heat_sum *object_of(const struct heat *heat, u32 object)
{
    return &heat->objects.items[table_find(
        &heat->objects, &(struct heat_sum_key){.object = object, .function = EMPTY_TEXT})];
}

static int compare_instructions(const void *a, const void *b, void *context)
{
    const struct heat *heat = context;
    const struct heat_instruction_key *x = a, *y = b;
    if (x->object != y->object)
        return compare_objects(object_of(heat, x->object), object_of(heat, y->object), NULL);
    int order = COMPARE(x->address, y->address);
    return order ? order
                 : profile_compare_texts(heat->selection->profile, x->function, y->function);
}

static int compare_functions(const void *a, const void *b, void *profile)
{
    const struct heat_sum *x = a, *y = b;
    int order = COMPARE(y->set.bytes, x->set.bytes);
    order = order ? order : profile_compare_texts(profile, x->key.function, y->key.function);
    return order ? order : COMPARE(x->key.object, y->key.object);
}

/* How many units of this size the bytes from `start` to `end` touch, beyond those up to `known`. */
static u64 new_units(u64 start, u64 end, u64 known, u64 size)
{
    u64 first = known ? MAX(start / size, (known - 1) / size + 1) : start / size;
    return (end - 1) / size + 1 - MIN(first, (end - 1) / size + 1);
}

void heat_sum_add(struct heat_sum *owner, const struct heat_instruction *instruction)
{
    u64 start = instruction->key.address, end = add_saturating(start, instruction->length);
    owner->set.hits = add_saturating(owner->set.hits, instruction->hits);
    owner->set.instructions++;
    owner->set.bytes += new_units(start, end, owner->end, 1);
    owner->set.lines += new_units(start, end, owner->end, CACHE_LINE_SIZE);
    owner->set.pages += new_units(start, end, owner->end, PAGE_SIZE_COUNTED);
    owner->end = MAX(owner->end, end);
}

void heat_init(struct heat *heat, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *heat = (struct heat){.selection = selection,
                          .is_exact = selection_event(selection)->is_exact,
                          .has_lengths = true};
    add_instructions(heat);
    vec_sort(&heat->instructions, compare_instructions, heat); /* no lookups from here on */
    vec_foreach (object, &heat->objects)
        object->set.hits = 0; /* they were summed only for the sort, and are summed again below */
    vec_foreach (instruction, &heat->instructions) {
        struct heat_sum_key key = {.object = instruction->key.object,
                                   .function = instruction->key.function};
        heat_sum_add(table_entry(&heat->functions, &key), instruction);
        key.function = EMPTY_TEXT;
        heat_sum_add(table_entry(&heat->objects, &key), instruction);
    }
    vec_sort(&heat->objects, compare_objects, NULL);
    vec_sort(&heat->functions, compare_functions, profile);

    struct working_set *total = &heat->total;
    vec_foreach (object, &heat->objects) {
        total->hits = add_saturating(total->hits, object->set.hits);
        total->instructions += object->set.instructions;
        total->bytes += object->set.bytes;
        total->lines += object->set.lines;
        total->pages += object->set.pages;
    }
}

void heat_deinit(struct heat *heat)
{
    table_deinit(&heat->instructions);
    table_deinit(&heat->objects);
    table_deinit(&heat->functions);
}

u32 *heat_find_instructions(const struct heat *heat)
{
    const struct profile *profile = heat->selection->profile;
    TABLE(struct heat_instruction_key) places = {0};
    vec_foreach (instruction, &heat->instructions)
        table_intern(&places, &instruction->key);
    u32 *instruction_of = NEW_ARRAY(u32, profile_location_count(profile));
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        struct heat_instruction_key key = key_of(profile, id);
        instruction_of[id] = table_find(&places, &key);
    }
    table_deinit(&places);
    return instruction_of;
}
