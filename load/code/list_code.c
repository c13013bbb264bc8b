#include "load/code/list_code.h"

#include "symbolize/disassembly/disassembly.h"

struct wanted_location {
    const struct code_origin *origin;
    u32 location;
};

static bool share_object(const struct code_origin *a, const struct code_origin *b)
{
    return a->object == b->object && a->key.object == b->key.object;
}

static int compare_wanted(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct code_origin *x = ((const struct wanted_location *)a)->origin,
                             *y = ((const struct wanted_location *)b)->origin;
    int order = COMPARE(x->key.object, y->key.object);
    order = order ? order : COMPARE(x->input, y->input);
    order = order ? order : COMPARE(x->object->number, y->object->number);
    order = order ? order : COMPARE(x->jit_load, y->jit_load);
    return order ? order : COMPARE(x->key.offset, y->key.offset);
}

static u32 add_frame(struct profile *profile, u32 object, const struct source_frame *frame,
                     bool is_inlined)
{
    const struct code_object *owner = &profile->objects.items[object];
    const struct function_name *name = &frame->name;
    struct function function = {
        .name = name->shown ? profile_intern(profile, name->shown) : owner->placeholder,
        .linkage_name = name->shown ? profile_intern(profile, name->linkage) : owner->placeholder,
        .object = object,
        .kind = owner->kind,
    };
    return profile_add_frame(profile, function,
                             (struct frame){.file = profile_intern(profile, frame->file),
                                            .line = frame->line,
                                            .first_line = frame->first_line,
                                            .flags = is_inlined ? FRAME_INLINED : 0});
}

static u32 add_location(struct profile *profile, u32 object,
                        const struct disassembled_instruction *instruction)
{
    const struct address_lookup *place = instruction->place;
    u32 *frames = NEW_ARRAY(u32, place->frame_count);
    for (u32 i = 0; i < place->frame_count; i++)
        frames[i] = add_frame(profile, object, &place->frames[i], i > 0);
    struct location head = {.offset = place->offset,
                            .address = place->address,
                            .object = object,
                            .cause_object = place->cause ? object : NO_ID,
                            .cause = place->cause,
                            .length = instruction->length,
                            .disassembly = profile_intern(profile, instruction->text),
                            .frame_count = place->frame_count};
    u32 location = profile_add_location(profile, &head, frames);
    free(frames);
    return location;
}

static void list_object(struct code_listing *listing, struct profile *profile,
                        const struct wanted_location *wanted, size_t count)
{
    struct object *object = wanted->origin->object;
    struct disassembly disassembly;
    disassembly_init(&disassembly, object);
    for (size_t i = 0; i < count; i++) {
        const struct code_origin *origin = wanted[i].origin;
        u32 function = disassembly_add_function(&disassembly, origin->key.offset, origin->jit_load);
        table_entry(&listing->locations, &wanted[i].location)->symbol =
            listing->symbols.count + function;
    }
    disassembly_finish(&disassembly, naming_options_from(object->env->options));

    vec_foreach (function, &disassembly.functions)
        vec_push(&listing->symbols, {.first = listing->instructions.count + function->first,
                                     .count = function->count,
                                     .fault = function->fault});
    vec_foreach (instruction, &disassembly.instructions) {
        const char *target = instruction->target_name;
        vec_push(&listing->instructions,
                 {.location = add_location(profile, wanted->origin->key.object, instruction),
                  .has_target = instruction->has_target,
                  .target_address = instruction->target_address,
                  .target_name = target ? profile_intern(profile, target) : NO_ID,
                  .target_offset = instruction->target_offset});
    }
    disassembly_deinit(&disassembly);
}

static void list_ambiguous(struct code_listing *listing, u32 location)
{
    table_entry(&listing->locations, &location)->symbol = listing->symbols.count;
    vec_push(&listing->symbols, {.fault = "different code ran at the same addresses; choose one "
                                          "input, or filter with --pids or --time"});
}

void list_code(struct code_listing *listing, struct profile *profile, const struct kept_code *kept,
               const u32 *locations, size_t count)
{
    VEC(struct wanted_location) wanted = {0};
    for (size_t i = 0; i < count; i++) {
        const struct code_origin *origin = kept_code_find(kept, profile, locations[i]);
        if (origin && origin->is_ambiguous)
            list_ambiguous(listing, locations[i]);
        else if (origin)
            vec_push(&wanted, {.origin = origin, .location = locations[i]});
    }
    vec_sort(&wanted, compare_wanted, NULL);
    for (size_t first = 0, end = 1; first < wanted.count; first = end++) {
        while (end < wanted.count &&
               share_object(wanted.items[first].origin, wanted.items[end].origin))
            end++;
        list_object(listing, profile, &wanted.items[first], end - first);
    }
    vec_deinit(&wanted);
}

static u32 rename_location(struct renamer *renamer, u32 id)
{
    const struct location *old = profile_location(renamer->profile, id);
    u32 *frames = NEW_ARRAY(u32, old->frame_count);
    for (u32 i = 0; i < old->frame_count; i++)
        frames[i] = rename_frame(renamer, old, i);
    u32 renamed = profile_add_location(renamer->profile, old, frames);
    free(frames);
    return renamed;
}

/* A renamer works on locations, so each target is given one. */
static u32 add_location_of_name(struct profile *profile, text_id name)
{
    u32 frame = profile_add_frame(
        profile, (struct function){.name = name, .linkage_name = name, .object = NO_ID},
        (struct frame){0});
    return profile_add_location(
        profile, &(struct location){.object = NO_ID, .cause_object = NO_ID, .frame_count = 1},
        &frame);
}

void rename_listed_code(struct code_listing *listing, struct profile *profile,
                        const struct renaming *renaming)
{
    if (!renaming_is_given(renaming))
        return;
    u32 *targets = NEW_ARRAY(u32, listing->instructions.count);
    for (size_t i = 0; i < listing->instructions.count; i++) {
        text_id name = listing->instructions.items[i].target_name;
        targets[i] = name == NO_ID ? NO_ID : add_location_of_name(profile, name);
    }
    struct renamer renamer;
    renamer_init(&renamer, profile, renaming);
    for (size_t i = 0; i < listing->instructions.count; i++) {
        struct listed_instruction *instruction = &listing->instructions.items[i];
        instruction->location = rename_location(&renamer, instruction->location);
        if (targets[i] != NO_ID)
            instruction->target_name =
                profile_real_name(profile, rename_location(&renamer, targets[i]));
    }
    error_destroy(renamer.error);
    renamer_deinit(&renamer);
    free(targets);
}
