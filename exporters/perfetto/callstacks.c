#include "exporters/perfetto/callstacks.h"

#include "base/text.h"

enum { MAPPING_PATH_IDS = 7 };
enum { FRAME_NAME_ID = 2, FRAME_MAPPING_ID = 3, FRAME_RELATIVE_PC = 4 };
enum { CALLSTACK_FRAME_IDS = 2 };

struct interned_stack {
    struct interned_stack_key {
        u32 stack, root;
    } key;
    u32 callstack_id, text_id; /* 0 until they are needed */
};

void callstacks_init(struct callstacks *self, const struct profile *profile,
                     struct packet_writer *packets)
{
    *self = (struct callstacks){.profile = profile,
                                .packets = packets,
                                .has_frame = NEW_ARRAY(bool, profile->functions.count),
                                .has_mapping = NEW_ARRAY(bool, profile->objects.count + 1)};
}

void callstacks_deinit(struct callstacks *self)
{
    table_deinit(&self->stacks);
    free(self->has_frame);
    free(self->has_mapping);
    vec_deinit(&self->functions);
    out_deinit(&self->text);
}

/* The format gives a path as its components, and puts a slash before each. */
static u64 mapping_id(struct callstacks *self, u32 object)
{
    size_t index = MIN(object, self->profile->objects.count);
    if (self->has_mapping[index])
        return index + 1;
    self->has_mapping[index] = true;
    const char *path = object == NO_ID ? UNKNOWN_NAME : profile_object_path(self->profile, object);
    u64 path_id = packet_intern(self->packets, INTERNED_MAPPING_PATHS, path + (*path == '/'));
    struct out *data = &self->packets->interned;
    size_t start = field_begin(data, INTERNED_MAPPINGS);
    field_number(data, INTERNED_ID, index + 1);
    field_number(data, MAPPING_PATH_IDS, path_id);
    field_end(data, start);
    return index + 1;
}

static u64 frame_id(u32 function)
{
    return (u64)function + 1;
}

static void intern_frame(struct callstacks *self, u32 id)
{
    if (self->has_frame[id])
        return;
    self->has_frame[id] = true;
    const struct function *function = &self->profile->functions.items[id];
    u64 mapping = mapping_id(self, function->object);
    u64 name = packet_intern(self->packets, INTERNED_FUNCTION_NAMES,
                             profile_text(self->profile, function->name));
    struct out *data = &self->packets->interned;
    size_t start = field_begin(data, INTERNED_FRAMES);
    field_number(data, INTERNED_ID, frame_id(id));
    field_number(data, FRAME_NAME_ID, name);
    field_number(data, FRAME_MAPPING_ID, mapping);
    field_number(data, FRAME_RELATIVE_PC, 0);
    field_end(data, start);
}

static void list_location(struct callstacks *self, u32 id)
{
    const struct location *location = profile_location(self->profile, id);
    for (u32 i = location->frame_count; i--;)
        vec_push(&self->functions, self->profile->frames.items[location->frames[i]].function);
}

static void list_functions(struct callstacks *self, struct interned_stack_key key)
{
    const struct tree_node *nodes = self->profile->stacks.nodes.items;
    self->functions.count = 0;
    for (u32 stack = key.stack; stack != TREE_ROOT; stack = nodes[stack].parent)
        list_location(self, nodes[stack].value);
    if (key.root != NO_ID)
        list_location(self, key.root);
}

static struct interned_stack_key key_of(const struct callstacks *self, const struct row_key *key)
{
    return (struct interned_stack_key){key->stack, profile_root(self->profile, key->context)};
}

static struct interned_stack *find_stack(struct callstacks *self, const struct row_key *key)
{
    struct interned_stack_key own = key_of(self, key);
    return table_entry(&self->stacks, &own);
}

static bool has_id(const struct callstacks *self, const struct row_key *key, bool as_text)
{
    struct interned_stack_key own = key_of(self, key);
    u32 id = table_find(&self->stacks, &own);
    return id != NO_ID &&
           (as_text ? self->stacks.items[id].text_id : self->stacks.items[id].callstack_id);
}

void callstacks_prefetch(const struct callstacks *self, const struct row_key *keys, size_t count,
                         bool as_text)
{
    const struct tree_node *nodes = self->profile->stacks.nodes.items;
    for (int step = 0; step < 2; step++) {
        for (size_t i = 0; i < count; i++) {
            struct interned_stack_key key = key_of(self, &keys[i]);
            table_prefetch(&self->stacks, &key, step);
        }
    }
    u32 stacks[ROW_GROUP_SIZE];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (!has_id(self, &keys[i], as_text))
            stacks[left++] = keys[i].stack;
    }
    while (left) { /* walks the new stacks in step */
        count = left;
        left = 0;
        for (size_t i = 0; i < count; i++) {
            u32 parent = stacks[left] = nodes[stacks[i]].parent;
            __builtin_prefetch(&nodes[parent]);
            left += parent != TREE_ROOT;
        }
    }
}

u64 callstack_id(struct callstacks *self, const struct row_key *key)
{
    struct interned_stack *stack = find_stack(self, key);
    if (stack->callstack_id)
        return stack->callstack_id;
    stack->callstack_id = ++self->callstack_count;
    list_functions(self, stack->key);
    vec_reverse(&self->functions);
    vec_foreach (function, &self->functions)
        intern_frame(self, *function);

    struct out *data = &self->packets->interned;
    size_t start = field_begin(data, INTERNED_CALLSTACKS);
    field_number(data, INTERNED_ID, stack->callstack_id);
    vec_foreach (function, &self->functions)
        field_number(data, CALLSTACK_FRAME_IDS, frame_id(*function));
    field_end(data, start);
    return stack->callstack_id;
}

u64 callstack_text_id(struct callstacks *self, const struct row_key *key)
{
    const struct profile *profile = self->profile;
    struct interned_stack *stack = find_stack(self, key);
    if (stack->text_id)
        return stack->text_id;
    list_functions(self, stack->key);
    out_reset(&self->text);
    vec_foreach (function, &self->functions) {
        if (function != self->functions.items)
            out_char(&self->text, '\n');
        text_escape(&self->text, profile_text(profile, profile->functions.items[*function].name),
                    NULL);
    }
    stack->text_id =
        packet_intern_escaped(self->packets, INTERNED_ANNOTATION_VALUES, out_string(&self->text));
    return stack->text_id;
}
