#include "profile/profile.h"

#include "base/io/file.h"
#include "base/text.h"

struct object_by_id {
    text_id build_id;
    u32 object_plus_one;
};

void weights_sum_subtrees(struct weight *weights, const struct prefix_tree *tree)
{
    for (size_t node = tree->nodes.count - 1; node > TREE_ROOT; node--)
        weight_add(&weights[tree->nodes.items[node].parent], weights[node]);
}

void profile_init(struct profile *profile)
{
    *profile = (struct profile){
        .preferred_event = NO_ID, .baseline_event = NO_ID, .first_baseline_input = NO_ID};
    static const char *const first_texts[FIRST_OTHER_TEXT] = {[EMPTY_TEXT] = "",
                                                              [LABEL_COMM] = COMM_KEY,
                                                              [LABEL_PID] = PID_KEY,
                                                              [LABEL_TID] = TID_KEY,
                                                              [LABEL_CPU] = CPU_KEY};
    for (size_t i = 0; i < FIRST_OTHER_TEXT; i++)
        intern(&profile->strings, first_texts[i]);
    prefix_tree_init(&profile->stacks);
}

void profile_deinit(struct profile *profile)
{
    vec_foreach (input, &profile->inputs)
        input_deinit(input);
    vec_deinit(&profile->inputs);
    interner_deinit(&profile->strings);
    table_deinit(&profile->events);
    table_deinit(&profile->objects);
    table_deinit(&profile->objects_by_id);
    table_deinit(&profile->functions);
    table_deinit(&profile->frames);
    interner_deinit(&profile->locations);
    prefix_tree_deinit(&profile->stacks);
    table_deinit(&profile->contexts);
    interner_deinit(&profile->label_sets);
    table_deinit(&profile->rows);
    vec_deinit(&profile->compact.list);
    vec_deinit(&profile->timeline);
    table_deinit(&profile->wakers);
    branch_tables_deinit(&profile->branches);
    vec_deinit(&profile->sources);
    vec_deinit(&profile->roots);
    vec_deinit(&profile->categories);
    vec_deinit(&profile->location_bytes);
}

struct input *profile_add_input(struct profile *profile, const char *name,
                                const struct input_format *format)
{
    vec_push(&profile->inputs, {.format = format});
    struct input *input = vec_last(&profile->inputs);
    input->name = input_keep(input, name);
    return input;
}

u32 profile_add_event(struct profile *profile, const char *name, const char *unit)
{
    struct event_key key = {.name = profile_intern(profile, name),
                            .unit = profile_intern(profile, unit),
                            .name_ordinal = 0,
                            .in_baseline = profile->first_baseline_input != NO_ID};
    struct event *first = table_entry(&profile->events, &key);
    if (first->last_input_plus_one != profile->inputs.count)
        first->same_name_count = 0;
    first->last_input_plus_one = profile->inputs.count;
    key.name_ordinal = first->same_name_count++;
    u32 id = table_intern(&profile->events, &key);
    vec_push(&vec_last(&profile->inputs)->events, id);
    return id;
}

bool profile_rescale_event(struct profile *profile, u32 id, u32 decimals)
{
    struct event *event = &profile->events.items[id];
    if (decimals <= event->decimals)
        return true;
    u64 factor = power_of_ten(decimals - event->decimals);
    if (event->recorded.period > INT64_MAX / factor)
        return false;

    event->decimals = decimals;
    event->recorded.period *= factor;
    event->kept.period *= factor;
    vec_foreach (row, &profile->rows)
        row->weight.period *= row->key.event == id ? factor : 1;
    vec_foreach (row, &profile->timeline)
        row->weight.period *= row->key.event == id ? factor : 1;
    return true;
}

void profile_begin_baseline(struct profile *profile)
{
    profile->first_baseline_input = profile->inputs.count;
}

void profile_end_baseline(struct profile *profile)
{
    const struct event *events = profile->events.items;
    if (profile->preferred_event != NO_ID && events[profile->preferred_event].key.in_baseline)
        profile->preferred_event = NO_ID;
    /* If one would overflow, the decimals stay unequal, and selection_compare() refuses them. */
    for (u32 i = 0; i < profile->events.count; i++) {
        struct event_key key = events[i].key;
        key.in_baseline = !key.in_baseline;
        u32 counterpart = table_find(&profile->events, &key);
        if (counterpart != NO_ID)
            profile_rescale_event(profile, i, events[counterpart].decimals);
    }
}

u32 profile_add_object(struct profile *profile, struct code_object object)
{
    u32 input = profile->inputs.count - 1, id = table_find(&profile->objects, &object.key);
    struct object_by_id *by_id = table_entry(&profile->objects_by_id, &object.key.build_id);
    u32 same_build = object.key.build_id == EMPTY_TEXT ? NO_ID : by_id->object_plus_one - 1;
    if (id == NO_ID && same_build != NO_ID &&
        profile->objects.items[same_build].first_input != input)
        id = same_build;
    if (id == NO_ID) {
        object.first_input = input;
        id = table_intern(&profile->objects, &object.key);
        profile->objects.items[id] = object;
        by_id->object_plus_one = id + 1;
    }
    struct code_object *known = &profile->objects.items[id];
    known->first_offset = MIN(known->first_offset, object.first_offset);
    known->end_offset = MAX(known->end_offset, object.end_offset);
    return id;
}

text_id profile_object_placeholder(struct profile *profile, const char *path)
{
    if (path[0] == '[')
        return profile_intern(profile, path);
    char *placeholder = mem_printf("[%s]", path_base(path));
    text_id id = profile_intern(profile, placeholder);
    free(placeholder);
    return id;
}

u32 profile_add_frame(struct profile *profile, struct function function, struct frame frame)
{
    frame.function = table_intern(&profile->functions, &function);
    return table_intern(&profile->frames, &frame);
}

u32 profile_add_location(struct profile *profile, const struct location *head, const u32 *frames)
{
    size_t frames_size = head->frame_count * sizeof *frames;
    vec_reserve(&profile->location_bytes, sizeof *head + frames_size);
    memcpy(profile->location_bytes.items, head, sizeof *head);
    memcpy(profile->location_bytes.items + sizeof *head, frames, frames_size);
    return intern_bytes(&profile->locations, profile->location_bytes.items,
                        sizeof *head + frames_size);
}

u32 profile_add_nameless_location(struct profile *profile, const struct location *head,
                                  enum code_kind kind)
{
    struct function function = {.object = head->object, .kind = kind};
    if (head->object == NO_ID) {
        function.name = profile_intern(profile, head->is_cut ? TRUNCATED_NAME : UNKNOWN_NAME);
    } else {
        function.name = profile->objects.items[head->object].placeholder;
        function.kind = profile->objects.items[head->object].kind;
    }
    function.linkage_name = function.name;
    u32 frame = profile_add_frame(profile, function, (struct frame){0});
    struct location single = *head;
    single.frame_count = 1;
    return profile_add_location(profile, &single, &frame);
}

/* In a profile that was read from pprof or folded text, only the name shows this. */
bool profile_location_is_skipped(const struct profile *profile, const struct location *location)
{
    const struct frame *frame = &profile->frames.items[location->frames[0]];
    return text_equal(profile_text(profile, profile->functions.items[frame->function].name),
                      SKIPPED_NAME);
}

void profile_add_rows(struct profile *profile, const struct row *rows, size_t count)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++)
            table_prefetch(&profile->rows, &rows[i].key, pass);
    }
    for (size_t i = 0; i < count; i++)
        profile_add_weight(profile, rows[i].key, rows[i].weight);
}

void profile_add_symbolized(struct profile *profile, struct row_key key, struct weight weight,
                            bool keep, const struct load_plan *plan)
{
    weight_add(&profile->events.items[key.event].recorded, weight);
    if (!keep || weight_is_zero(weight))
        return;
    profile_add_weight(profile, key, weight);
    if (plan->timeline.order)
        vec_push(&profile->timeline,
                 {.position = profile->timeline.count, .key = key, .weight = weight});
}

int profile_compare_texts(const struct profile *profile, text_id a, text_id b)
{
    if (a == b || a == NO_ID || b == NO_ID)
        return COMPARE(a, b);
    return strcmp(profile_text(profile, a), profile_text(profile, b));
}
