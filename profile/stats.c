#include "profile/stats.h"

static const struct key_facts {
    const char *name;
    unsigned details;
} key_facts[KEY_COUNT] = {
    [KEY_FUNCTION] = {"function", 0},
    [KEY_OBJECT] = {"object", 0},
    [KEY_FILE] = {"file", DETAIL_LINES},
    [KEY_LINE] = {"line", DETAIL_LINES},
    [KEY_ADDRESS] = {"address", DETAIL_ADDRESSES},
    [KEY_COMM] = {"comm", 0},
    [KEY_PID] = {"pid", DETAIL_PID},
    [KEY_TID] = {"tid", DETAIL_TID},
    [KEY_CPU] = {"cpu", DETAIL_CPU},
    [KEY_CATEGORY] = {"category", 0},
    [KEY_INPUT] = {"input", 0},
};

const char *stats_key_name(enum stats_key key)
{
    return key_facts[key].name;
}

bool stats_keys_have(const struct stats_keys *keys, enum stats_key key)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->list[i] == key)
            return true;
    }
    return false;
}

unsigned stats_keys_details(const struct stats_keys *keys)
{
    unsigned details = DETAIL_BRANCHES;
    for (size_t i = 0; i < keys->count; i++)
        details |= key_facts[keys->list[i]].details;
    return details;
}

struct frame_group_entry {
    struct frame_group key;
    text_id object;
    bool seen;
};

struct sum {
    struct sum_key {
        u32 frame_group, context_group;
    } key;
    struct weight self, total;
    struct branch_traffic branches;
    u32 last_row; /* plus one */
};

struct grouper {
    const struct profile *profile;
    bool by[KEY_COUNT];
    bool only_unmatched;
    TABLE(struct frame_group_entry) frame_groups;
    TABLE(struct context) context_groups;
    VEC(u32) groups;  /* of each location's frames, one location after another */
    u32 *first_group; /* by location, with one more at the end */
    TABLE(struct sum) sums;
    u32 *recent_sum; /* by frame group, plus one: mostly the context is the same as last time */
};

static u32 group_of_frame(struct grouper *self, const struct location *location, u32 id)
{
    const struct profile *profile = self->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    text_id object =
        function->object == NO_ID ? NO_ID : profile->objects.items[function->object].key.path;
    /* An address means nothing without its object, nor a line without its file. */
    struct frame_group key = {
        .address = self->by[KEY_ADDRESS] ? location->address : 0,
        .function = self->by[KEY_FUNCTION] ? function->name : 0,
        .object = self->by[KEY_OBJECT] || self->by[KEY_ADDRESS] ? object : 0,
        .file = self->by[KEY_FILE] || self->by[KEY_LINE] ? frame->file : 0,
        .line = self->by[KEY_LINE] ? frame->line : 0,
        .category = self->by[KEY_CATEGORY] ? profile_category(profile, frame->function) : 0,
        .is_unmatched = self->only_unmatched && !location->is_cut &&
                        profile->categories.items[frame->function] == NO_ID,
    };
    u32 group = table_intern(&self->frame_groups, &key);
    struct frame_group_entry *entry = &self->frame_groups.items[group];
    entry->object = !entry->seen || entry->object == object ? object : SEVERAL_OBJECTS;
    entry->seen = true;
    return group;
}

static void group_locations(struct grouper *self)
{
    size_t count = profile_location_count(self->profile);
    self->first_group = NEW_ARRAY(u32, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct location *location = profile_location(self->profile, i);
        /* The mark of a cut stack has a name, but is in no object, file or line. */
        for (size_t j = 0;
             j < location->frame_count && (!location->is_cut || self->by[KEY_FUNCTION]); j++)
            vec_push(&self->groups, group_of_frame(self, location, location->frames[j]));
        self->first_group[i + 1] = self->groups.count;
    }
    self->recent_sum = NEW_ARRAY(u32, self->frame_groups.count);
}

static u32 group_of_context(struct grouper *self, const struct context *context)
{
    struct context key = {
        .input = self->by[KEY_INPUT] ? context->input : 0,
        .comm = self->by[KEY_COMM] ? context->comm : 0,
        .pid = self->by[KEY_PID] ? context->pid : 0,
        .tid = self->by[KEY_TID] ? context->tid : 0,
        .cpu = self->by[KEY_CPU] ? context->cpu : 0,
    };
    return table_intern(&self->context_groups, &key);
}

static struct sum *sum_for(struct grouper *self, struct sum_key key)
{
    u32 *recent = &self->recent_sum[key.frame_group];
    if (!*recent || self->sums.items[*recent - 1].key.context_group != key.context_group)
        *recent = table_intern(&self->sums, &key) + 1;
    return &self->sums.items[*recent - 1];
}

static void add_row(struct grouper *self, u32 id)
{
    const struct row *row = &self->profile->rows.items[id];
    const struct tree_node *stacks = self->profile->stacks.nodes.items;
    u32 context = group_of_context(self, &self->profile->contexts.items[row->key.context]);
    bool is_leaf = true;
    for (u32 stack = row->key.stack; stack != TREE_ROOT; stack = stacks[stack].parent) {
        u32 location = stacks[stack].value;
        for (u32 i = self->first_group[location + 1]; i > self->first_group[location]; i--) {
            struct sum *sum = sum_for(self, (struct sum_key){self->groups.items[i - 1], context});
            if (is_leaf)
                weight_add(&sum->self, row->weight);
            if (sum->last_row != id + 1)
                weight_add(&sum->total, row->weight);
            sum->last_row = id + 1;
            is_leaf = false;
        }
    }
}

static void add_edge(struct grouper *self, const struct edge *edge)
{
    u32 context = group_of_context(self, &self->profile->contexts.items[edge->key.context]);
    u64 calls = branch_is_call(edge->key.kind) ? edge->counts.entries : 0;
    struct branch_traffic *from =
        &sum_for(self,
                 (struct sum_key){self->groups.items[self->first_group[edge->key.from]], context})
             ->branches;
    branch_counts_add(&from->out, edge->counts);
    from->calls_out += calls;
    from->unknown_out |= !edge->key.kind;
    struct branch_traffic *to =
        &sum_for(self,
                 (struct sum_key){self->groups.items[self->first_group[edge->key.to]], context})
             ->branches;
    to->calls_in += calls;
    to->unknown_in |= !edge->key.kind;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct selection *selection = context;
    const struct profile *profile = selection->profile;
    const struct stats_row *x = a, *y = b;
    int order = COMPARE(selection_value(selection, y->self), selection_value(selection, x->self));
    order =
        order ? order
              : COMPARE(selection_value(selection, y->total), selection_value(selection, x->total));
    order = order ? order : profile_compare_texts(profile, x->frame.function, y->frame.function);
    order = order ? order : profile_compare_texts(profile, x->frame.object, y->frame.object);
    order = order ? order : profile_compare_texts(profile, x->frame.file, y->frame.file);
    order = order ? order : profile_compare_texts(profile, x->frame.category, y->frame.category);
    order = order ? order : COMPARE(x->frame.line, y->frame.line);
    order = order ? order : COMPARE(x->frame.address, y->frame.address);
    return order ? order : profile_compare_contexts(profile, &x->context, &y->context);
}

void stats_init(struct stats *stats, const struct selection *selection,
                const struct stats_keys *keys)
{
    struct grouper grouper = {.profile = selection->profile,
                              .only_unmatched = keys->only_unmatched};
    for (size_t i = 0; i < keys->count; i++)
        grouper.by[keys->list[i]] = true;
    group_locations(&grouper);
    for (u32 i = 0; i < grouper.profile->rows.count; i++) {
        if (selection_has(selection, &grouper.profile->rows.items[i].key))
            add_row(&grouper, i);
    }

    vec_foreach (edge, &grouper.profile->branches.edges) {
        if (selection->events[edge->key.event])
            add_edge(&grouper, edge);
    }

    *stats = (struct stats){0};
    vec_foreach (sum, &grouper.sums) {
        const struct frame_group_entry *group = &grouper.frame_groups.items[sum->key.frame_group];
        if (!keys->only_unmatched || group->key.is_unmatched)
            vec_push(&stats->rows,
                     {group->key, grouper.context_groups.items[sum->key.context_group],
                      group->object, sum->self, sum->total, sum->branches});
    }
    vec_sort(&stats->rows, compare_rows, selection);

    table_deinit(&grouper.frame_groups);
    table_deinit(&grouper.context_groups);
    table_deinit(&grouper.sums);
    vec_deinit(&grouper.groups);
    free(grouper.first_group);
    free(grouper.recent_sum);
}

void stats_deinit(struct stats *stats)
{
    vec_deinit(&stats->rows);
}
