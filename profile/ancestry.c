#include "profile/ancestry.h"

#include "profile/contexts.h"

struct moved_stack {
    struct moved_stack_key {
        u32 root, stack;
    } key;
    u32 result;
};

struct mover {
    struct profile *profile;
    u32 *roots; /* by context: a node of the profile's stacks */
    TABLE(struct moved_stack) moved;
    VEC(u32) path;
};

static u32 add_root_frame(struct profile *profile, u32 parent, const char *name, size_t size)
{
    char *copy = mem_printf("%.*s", (int)size, name);
    text_id text = profile_intern(profile, size ? copy : UNNAMED_THREAD);
    free(copy);
    u32 frame = profile_add_frame(
        profile, (struct function){.name = text, .linkage_name = text, .object = NO_ID},
        (struct frame){.flags = FRAME_ROOT});
    struct location head = {.object = NO_ID, .cause_object = NO_ID, .frame_count = 1};
    return prefix_tree_child(&profile->stacks, parent,
                             profile_add_location(profile, &head, &frame));
}

static u32 add_ancestors(struct profile *profile, const struct label *label)
{
    u32 node = TREE_ROOT;
    for (const char *name = label ? profile_text(profile, label->text) : NULL; name;) {
        const char *end = strchrnul(name, ANCESTRY_SEPARATOR);
        node = add_root_frame(profile, node, name, end - name);
        name = *end ? end + 1 : NULL;
    }
    return node;
}

static u32 move_stack(struct mover *self, u32 root, u32 stack)
{
    struct prefix_tree *tree = &self->profile->stacks;
    u32 result = root;
    for (; stack != TREE_ROOT; stack = tree->nodes.items[stack].parent) {
        u32 known = table_find(&self->moved, &(struct moved_stack_key){root, stack});
        if (known != NO_ID) {
            result = self->moved.items[known].result;
            break;
        }
        vec_push(&self->path, stack);
    }
    for (; self->path.count; self->path.count--) {
        stack = *vec_last(&self->path);
        result = prefix_tree_child(tree, result, tree->nodes.items[stack].value);
        table_entry(&self->moved, &(struct moved_stack_key){root, stack})->result = result;
    }
    return result;
}

void profile_root_in_ancestry(struct profile *profile)
{
    size_t count = profile->contexts.count;
    struct mover self = {.profile = profile, .roots = NEW_ARRAY(u32, count)};
    text_id key = profile_find_label_key(profile, ANCESTRY_KEY);
    /* In this order, the new locations get the same ids in every run. */
    u32 *ids = profile_sort_contexts(profile);
    for (const u32 *id = ids; id < ids + count; id++)
        self.roots[*id] = add_ancestors(profile, context_label(&profile->contexts.items[*id], key));
    free(ids);

    __auto_type old = profile->rows;
    memset(&profile->rows, 0, sizeof profile->rows);
    vec_foreach (row, &old) {
        row->key.stack = move_stack(&self, self.roots[row->key.context], row->key.stack);
        table_entry(&profile->rows, &row->key)->weight = row->weight;
    }
    vec_foreach (sample, &profile->timeline)
        sample->key.stack = move_stack(&self, self.roots[sample->key.context], sample->key.stack);
    table_deinit(&old);
    table_deinit(&self.moved);
    vec_deinit(&self.path);
    free(self.roots);
}
