#include "profile/transform/restack.h"

/* The new form of a stack of the old tree. */
struct mapped_stack {
    u32 stack;
    bool is_focused, is_ignored, has_origin;
};

struct rebuilder {
    struct profile *profile;
    const struct restack *plan;
    struct prefix_tree old;
    bool keeps_stacks; /* the plan only selects among them, so `old` stays the profile's tree */
    struct mapped_stack *mapped_stacks;
    u64 *identities; /* by location: equal where the function's name and object are */
};

static bool only_selects(const struct profile *profile, const struct restack *plan)
{
    bool only_selects = !plan->has_origins && !plan->longest_cycle;
    for (u32 i = 0; only_selects && i < profile_location_count(profile); i++)
        only_selects =
            plan->edits[i].count == 1 && plan->replacements.items[plan->edits[i].first] == i;
    return only_selects;
}

static u64 *find_identities(const struct profile *profile)
{
    u64 *identities = NEW_ARRAY(u64, profile_location_count(profile));
    for (u32 i = 0; i < profile_location_count(profile); i++) {
        const struct function *function =
            &profile->functions.items[profile_real_function(profile, i)];
        identities[i] = (u64)function->name << 32 | function->object;
    }
    return identities;
}

static bool is_doubled(const struct rebuilder *self, const u32 *locations, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (self->identities[locations[i]] != self->identities[locations[i + length]])
            return false;
    }
    return true;
}

/* Of two repetitions of a cycle the inner one is kept, since the cost fell in its leaf. */
static u32 push_collapsing(struct rebuilder *self, u32 stack, u32 location)
{
    struct prefix_tree *tree = &self->profile->stacks;
    u32 path[2 * LONGEST_CYCLE]; /* from the leaf */
    path[0] = location;
    size_t longest = self->plan->longest_cycle, count = 1, needed = longest + 1, length = 1;
    for (u32 base = stack; base != TREE_ROOT && count < needed;) {
        path[count] = tree->nodes.items[base].value;
        base = tree->nodes.items[base].parent;
        if (count <= longest && self->identities[path[count]] == self->identities[location])
            needed = MAX(needed, 2 * count); /* a cycle may be this long */
        if (++count % 2 == 0 && is_doubled(self, path, count / 2)) {
            stack = base;
            length = count / 2;
            break;
        }
    }
    while (length)
        stack = prefix_tree_child(tree, stack, path[--length]);
    return stack;
}

static u32 push_replacements(struct rebuilder *self, u32 stack, u32 first, u32 count)
{
    for (u32 i = first; i < first + count; i++) {
        u32 replacement = self->plan->replacements.items[i];
        stack = self->plan->longest_cycle
                    ? push_collapsing(self, stack, replacement)
                    : prefix_tree_child(&self->profile->stacks, stack, replacement);
    }
    return stack;
}

struct replacements {
    u32 first, count;
};

/* What takes the place of a node's location, given the node's callers. */
static struct replacements replacements_of(const struct rebuilder *self, struct tree_node old)
{
    const struct location_edit *edit = &self->plan->edits[old.value];
    if (!self->plan->has_origins || self->mapped_stacks[old.parent].has_origin)
        return (struct replacements){edit->first, edit->count};
    return (struct replacements){edit->first_as_origin, edit->count_as_origin};
}

static void map_stacks(struct rebuilder *self)
{
    for (u32 i = 1; i < self->old.nodes.count; i++) {
        const struct location_edit *edit = &self->plan->edits[self->old.nodes.items[i].value];
        struct mapped_stack mapped = self->mapped_stacks[self->old.nodes.items[i].parent];
        mapped.is_focused |= edit->is_focused;
        mapped.is_ignored |= edit->is_ignored;
        mapped.has_origin |= edit->count_as_origin > 0;
        struct replacements range = replacements_of(self, self->old.nodes.items[i]);
        if (self->keeps_stacks)
            mapped.stack = i;
        else if (!mapped.is_ignored)
            mapped.stack = push_replacements(self, mapped.stack, range.first, range.count);
        self->mapped_stacks[i] = mapped;
    }
}

/*
 * A stack that counts calls must still end in the callee and its caller. So it is dropped if the
 * callee is hidden, and the callee is never collapsed into its callers.
 */
static u32 stack_of_call(struct rebuilder *self, struct tree_node old)
{
    struct replacements range = replacements_of(self, old);
    if (self->plan->edits[old.value].hides_leaf || !range.count)
        return TREE_ROOT;
    u32 callers = push_replacements(self, self->mapped_stacks[old.parent].stack, range.first,
                                    range.count - 1);
    return prefix_tree_child(&self->profile->stacks, callers,
                             self->plan->replacements.items[range.first + range.count - 1]);
}

/* False if the row is dropped. */
static bool move_row(struct rebuilder *self, struct row_key *key)
{
    const struct profile *profile = self->profile;
    struct mapped_stack mapped = self->mapped_stacks[key->stack];
    struct tree_node old = self->old.nodes.items[key->stack];
    if (!mapped.is_focused || mapped.is_ignored)
        return false;
    bool is_call = profile->events.items[key->event].counts_calls;
    key->stack = is_call && !self->keeps_stacks ? stack_of_call(self, old) : mapped.stack;
    /* Drop a stack of which only [truncated] is left. */
    return key->stack != TREE_ROOT &&
           (self->plan->edits[old.value].count || !profile_leaf(profile, key->stack)->is_cut);
}

/* The table is refilled in place, which is safe since no more rows are written than were read. */
static void move_rows(struct rebuilder *self)
{
    struct profile *profile = self->profile;
    size_t old_count = profile->rows.count;
    free(profile->rows.index.slots);
    profile->rows.index = (struct hash_index){0};
    profile->rows.count = 0;
    vec_foreach (event, &profile->events)
        event->kept = (struct weight){0};

    struct row pending[ROW_GROUP_SIZE];
    size_t pending_count = 0;
    for (size_t i = 0; i < old_count; i++) {
        struct row row = profile->rows.items[i];
        if (!move_row(self, &row.key))
            continue;
        if (self->keeps_stacks)
            profile_append_row(profile, row.key, row.weight);
        else
            pending[pending_count++] = row;
        if (pending_count == ROW_GROUP_SIZE) {
            profile_add_rows(profile, pending, pending_count);
            pending_count = 0;
        }
    }
    profile_add_rows(profile, pending, pending_count);
}

static void move_timeline(struct rebuilder *self)
{
    struct profile *profile = self->profile;
    size_t kept = 0;
    vec_foreach (sample, &profile->timeline) {
        if (move_row(self, &sample->key))
            profile->timeline.items[kept++] = *sample;
    }
    profile->timeline.count = kept;
}

/* A waker's frames are edited like any others, but its stack is never dropped or cut short. */
static void move_wakers(struct rebuilder *self)
{
    VEC(u32) locations = {0};
    vec_foreach (waker, &self->profile->wakers) {
        for (u32 node = waker->stack; node != TREE_ROOT; node = self->old.nodes.items[node].parent)
            vec_push(&locations, self->old.nodes.items[node].value);
        waker->stack = TREE_ROOT;
        while (locations.count) {
            const struct location_edit *edit =
                &self->plan->edits[locations.items[--locations.count]];
            waker->stack = push_replacements(self, waker->stack, edit->first, edit->count);
        }
    }
    vec_deinit(&locations);
}

void restack(struct profile *profile, const struct restack *plan)
{
    struct rebuilder self = {
        .profile = profile,
        .plan = plan,
        .old = profile->stacks,
        .keeps_stacks = only_selects(profile, plan),
        .mapped_stacks = NEW_ARRAY(struct mapped_stack, profile->stacks.nodes.count),
        .identities = find_identities(profile),
    };
    if (!self.keeps_stacks)
        prefix_tree_init(&profile->stacks);
    map_stacks(&self);
    move_rows(&self);
    move_timeline(&self);
    if (!self.keeps_stacks) {
        move_wakers(&self);
        prefix_tree_deinit(&self.old);
    }
    free(self.mapped_stacks);
    free(self.identities);
}
