#include "profile/analysis/stats/groups.h"

#include "profile/names/name_pattern.h"

struct grouper {
    struct groups *groups;
    const struct profile *profile;
    const struct stats_keys *keys;
    bool by[KEY_COUNT];
    const text_id *names; /* by function, or NULL */
    bool *is_wanted;      /* by function */
};

static text_id name_of(const struct grouper *self, u32 function)
{
    return self->names ? self->names[function] : self->profile->functions.items[function].name;
}

/* Functions that go by one name are one row, so a pattern that matches any of them lists all. */
static bool *find_wanted_functions(const struct grouper *self)
{
    const struct profile *profile = self->profile;
    const struct stats_keys *keys = self->keys;
    bool *is_wanted = NEW_ARRAY(bool, profile->functions.count),
         *name_matches = NEW_ARRAY(bool, profile->strings.entries.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const char *name = profile_text(profile, profile->functions.items[i].name);
        name_matches[name_of(self, i)] |=
            !pattern_is_given(&keys->functions) || pattern_matches_name(&keys->functions, name);
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        is_wanted[i] = (!keys->only_unmatched || profile->categories.items[i] == NO_ID) &&
                       name_matches[name_of(self, i)];
    free(name_matches);
    return is_wanted;
}

static bool is_code(const struct profile *profile, const struct location *location)
{
    const struct frame *frame = &profile->frames.items[location->frames[0]];
    return !location->is_cut && !(frame->flags & FRAME_ROOT) &&
           !profile_location_is_skipped(profile, location);
}

static u32 group_of_frame(struct grouper *self, const struct location *location,
                          const struct frame *frame)
{
    const struct profile *profile = self->profile;
    const struct function *function = &profile->functions.items[frame->function];
    text_id object =
        function->object == NO_ID ? NO_ID : profile->objects.items[function->object].key.path;
    bool only_code = self->keys->only_code || self->keys->only_unmatched;
    /* An address means nothing without its object, nor a line without its file. */
    struct frame_key key = {
        .address = self->by[KEY_ADDRESS] ? location->address : 0,
        .function = self->by[KEY_FUNCTION] ? name_of(self, frame->function) : 0,
        .object = self->by[KEY_OBJECT] || self->by[KEY_ADDRESS] ? object : 0,
        .file = self->by[KEY_FILE] || self->by[KEY_LINE] ? frame->file : 0,
        .line = self->by[KEY_LINE] ? frame->line : 0,
        .category = self->by[KEY_CATEGORY] ? profile_category(profile, frame->function) : 0,
        .is_listed = self->is_wanted[frame->function] && (!only_code || is_code(profile, location)),
    };
    size_t known = self->groups->frames.count;
    u32 id = table_intern(&self->groups->frames, &key);
    struct frame_group *group = &self->groups->frames.items[id];
    group->object = id == known || group->object == object ? object : NO_ID;
    if (location->disassembly != EMPTY_TEXT) {
        bool agrees = !group->instruction || group->instruction == location->disassembly;
        group->instruction = agrees ? location->disassembly : NO_ID;
    }
    return id;
}

static void group_location(struct grouper *self, const struct location *location)
{
    /* A root or a [truncated] frame has a name, but is in no object, file or line. */
    if (!self->by[KEY_FUNCTION] && !is_code(self->profile, location))
        return;
    for (size_t i = 0; i < location->frame_count; i++) {
        const struct frame *frame = &self->profile->frames.items[location->frames[i]];
        bool can_recur = self->by[KEY_FUNCTION] || ((self->by[KEY_LINE] || self->by[KEY_ADDRESS]) &&
                                                    !(frame->flags & FRAME_INLINED));
        vec_push(&self->groups->location_frames,
                 {.group = group_of_frame(self, location, frame), .merges = !can_recur});
    }
}

void groups_init(struct groups *groups, const struct profile *profile,
                 const struct stats_keys *keys, const text_id *names)
{
    *groups = (struct groups){
        .first_frame = NEW_ARRAY(u32, profile_location_count(profile) + 1),
    };
    struct grouper self = {.groups = groups, .profile = profile, .keys = keys, .names = names};
    self.is_wanted = find_wanted_functions(&self);
    for (size_t i = 0; i < keys->count; i++)
        self.by[keys->list[i]] = true;
    for (size_t i = 0; i < profile_location_count(profile); i++) {
        group_location(&self, profile_location(profile, i));
        groups->first_frame[i + 1] = groups->location_frames.count;
    }
    vec_foreach (group, &groups->frames)
        group->instruction = group->instruction == EMPTY_TEXT ? NO_ID : group->instruction;
    stats_keys_group_contexts(keys, profile, &groups->contexts);
    free(self.is_wanted);
}

void groups_deinit(struct groups *groups)
{
    table_deinit(&groups->frames);
    context_groups_deinit(&groups->contexts);
    vec_deinit(&groups->location_frames);
    free(groups->first_frame);
}

static u32 innermost_of_location(const struct groups *groups, u32 location)
{
    u32 end = groups->first_frame[location + 1];
    return groups->first_frame[location] < end ? groups->location_frames.items[end - 1].group
                                               : NO_ID;
}

u32 groups_innermost(const struct groups *groups, const struct profile *profile,
                     const struct row_key *row)
{
    const struct tree_node *stacks = profile->stacks.nodes.items;
    for (u32 stack = row->stack; stack != TREE_ROOT; stack = stacks[stack].parent) {
        u32 group = innermost_of_location(groups, stacks[stack].value);
        if (group != NO_ID)
            return group;
    }
    u32 root = profile_root(profile, row->context);
    return root == NO_ID ? NO_ID : innermost_of_location(groups, root);
}

int frame_key_compare(const struct profile *profile, const struct frame_key *a,
                      const struct frame_key *b)
{
    int order = profile_compare_texts(profile, a->function, b->function);
    order = order ? order : profile_compare_texts(profile, a->object, b->object);
    order = order ? order : profile_compare_texts(profile, a->file, b->file);
    order = order ? order : profile_compare_texts(profile, a->category, b->category);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->address, b->address);
    return order ? order : COMPARE(a->is_listed, b->is_listed);
}
