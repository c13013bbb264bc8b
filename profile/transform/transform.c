#include "profile/transform/transform.h"

#include "base/text.h"
#include "profile/transform/restack.h"

/*
 * Computes the edit for each location. Edited locations are added to the profile, and the old ones
 * stay there unused.
 */
struct editor {
    struct profile *profile;
    const struct transforms *transforms;
    struct renamer renamer;
    struct frame_matcher matcher;
    VEC(u32) frames; /* those of the current location that are not hidden, with their new names */
    bool keeps_real_function; /* it is the first of those */
    VEC(u32) coarsened;
    struct restack plan;
    u32 *branch_ends; /* by location: what stands for it in a branch, or NO_ID if it is hidden */
};

void transforms_deinit(struct transforms *transforms)
{
    for (size_t i = 0; i < FILTER_COUNT; i++)
        pattern_deinit(&transforms->filters[i]);
    renaming_deinit(&transforms->renaming);
}

bool transforms_have_filters(const struct transforms *transforms)
{
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        if (pattern_is_given(&transforms->filters[i]))
            return true;
    }
    return false;
}

void transforms_plan(const struct transforms *transforms, struct load_plan *plan)
{
    plan->frames.lines |=
        transforms_have_filters(transforms) || transforms->granularity == GRANULARITY_LINE;
    if (transforms->granularity == GRANULARITY_ADDRESS)
        load_plan_add_addresses(plan);
    part_rule_plan(transforms->root, plan);
}

static u32 without_line(struct profile *profile, u32 id)
{
    struct frame frame = profile->frames.items[id];
    frame.file = EMPTY_TEXT;
    frame.line = frame.first_line = 0;
    return table_intern(&profile->frames, &frame);
}

/* A location like `old` with `count` of the current frames, at the granularity that is wanted. */
static u32 add_coarsened(struct editor *self, const struct location *old, size_t first,
                         size_t count)
{
    enum granularity granularity = self->transforms->granularity;
    struct location head = *old;
    u32 *frames = self->frames.items + first;
    if (first || !self->keeps_real_function ||
        (granularity == GRANULARITY_OBJECT && head.object != NO_ID)) {
        head.cause = 0; /* the frame that had no name is gone */
        head.cause_object = NO_ID;
    }
    if (granularity > GRANULARITY_ADDRESS)
        head.offset = head.address = head.length = head.disassembly = 0;
    if (granularity == GRANULARITY_OBJECT && !profile_location_is_skipped(self->profile, old))
        return profile_add_nameless_location(self->profile, &head, CODE_USER);

    self->coarsened.count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(&self->coarsened, granularity == GRANULARITY_FUNCTION
                                       ? without_line(self->profile, frames[i])
                                       : frames[i]);
    head.frame_count = count;
    return profile_add_location(self->profile, &head, self->coarsened.items);
}

/* Adds the replacements for the current frames from `first` on, and returns how many they are. */
static u32 add_replacements(struct editor *self, const struct location *old, size_t first)
{
    /* Recursion can begin or end among inlined frames, so each then needs a location of its own. */
    bool splits = self->transforms->collapses_recursion &&
                  self->transforms->granularity != GRANULARITY_OBJECT;
    size_t step = splits ? 1 : self->frames.count - first, before = self->plan.replacements.count;
    for (size_t i = first; i < self->frames.count; i += step)
        vec_push(&self->plan.replacements, add_coarsened(self, old, i, step));
    return self->plan.replacements.count - before;
}

/* Returns the filters that match any of its frames. */
static unsigned edit_location(struct editor *self, u32 id)
{
    const struct pattern *filters = self->transforms->filters;
    const struct location *old = profile_location(self->profile, id);
    struct location_edit *edit = &self->plan.edits[id];
    unsigned matched = 0;
    size_t origin = SIZE_MAX;
    self->frames.count = 0;
    for (size_t i = 0; i < old->frame_count; i++) {
        u32 frame = rename_frame(&self->renamer, old, i);
        unsigned matches = match_frame(&self->matcher, old->object, old->frames[i], frame);
        matched |= matches;
        edit->hides_leaf =
            (matches & BIT(FILTER_HIDE)) ||
            (pattern_is_given(&filters[FILTER_SHOW]) && !(matches & BIT(FILTER_SHOW)));
        if (i == 0)
            self->keeps_real_function = !edit->hides_leaf;
        if (edit->hides_leaf)
            continue;
        if (matches & BIT(FILTER_SHOW_FROM))
            origin = MIN(origin, self->frames.count);
        vec_push(&self->frames, frame);
    }
    edit->is_focused = (matched & BIT(FILTER_FOCUS)) || !pattern_is_given(&filters[FILTER_FOCUS]);
    edit->is_ignored = matched & BIT(FILTER_IGNORE);
    edit->first = self->plan.replacements.count;
    edit->count = add_replacements(self, old, 0);
    edit->first_as_origin = self->plan.replacements.count;
    edit->count_as_origin = origin == SIZE_MAX ? 0 : add_replacements(self, old, origin);
    self->branch_ends[id] =
        self->keeps_real_function ? self->plan.replacements.items[edit->first] : NO_ID;
    return matched;
}

/* Branches have no callers to take out, so for them --show-from only selects, as --focus does. */
static bool is_origin(const struct editor *self, const struct location_edit *edit)
{
    return !self->plan.has_origins || edit->count_as_origin;
}

/* Returns the new id of each edge, or NO_ID if it was dropped. The caller frees the array. */
static u32 *edit_edges(struct editor *self)
{
    struct branch_tables *tables = &self->profile->branches;
    typeof(tables->edges) old = tables->edges;
    u32 *new_ids = NEW_ARRAY(u32, old.count);
    memset(&tables->edges, 0, sizeof tables->edges);
    for (size_t i = 0; i < old.count; i++) {
        struct edge_key key = old.items[i].key;
        const struct location_edit *from = &self->plan.edits[key.from],
                                   *to = &self->plan.edits[key.to];
        key.from = self->branch_ends[key.from];
        key.to = self->branch_ends[key.to];
        bool stays = (from->is_focused || to->is_focused) &&
                     (is_origin(self, from) || is_origin(self, to)) && !from->is_ignored &&
                     !to->is_ignored && key.from != NO_ID && key.to != NO_ID;
        new_ids[i] = stays ? table_intern(&tables->edges, &key) : NO_ID;
        if (stays)
            branch_counts_add(&tables->edges.items[new_ids[i]].counts, old.items[i].counts);
    }
    table_deinit(&old);
    return new_ids;
}

static void edit_log(struct editor *self, const u32 *new_edge_ids)
{
    struct branch_tables *tables = &self->profile->branches;
    vec_foreach (stack, &tables->log) {
        bool is_focused = false, is_ignored = false, has_origin = false;
        for (size_t i = stack->first; i < stack->first + stack->count; i++) {
            const struct location_edit *edit = &self->plan.edits[tables->entries.items[i].source];
            is_focused |= edit->is_focused;
            is_ignored |= edit->is_ignored;
            has_origin |= is_origin(self, edit);
        }
        for (size_t i = stack->first; i < stack->first + stack->count; i++) {
            struct logged_entry *entry = &tables->entries.items[i];
            entry->source =
                is_focused && has_origin && !is_ignored ? self->branch_ends[entry->source] : NO_ID;
            entry->edge = new_edge_ids[entry->edge];
        }
    }
}

/*
 * No entry can be hidden here, because branch chains are logged instead of summed when there are
 * filters.
 */
static void edit_chains(struct editor *self)
{
    struct branch_tables *tables = &self->profile->branches;
    typeof(tables->chains) old = tables->chains;
    memset(&tables->chains, 0, sizeof tables->chains);
    VEC(u32) ends = {0};
    vec_foreach (chain, &old) {
        size_t length;
        const u32 *locations = branch_chain_locations(tables, chain->key.sequence, &length);
        for (ends.count = 0; ends.count < length;)
            vec_push(&ends, self->branch_ends[locations[ends.count]]);
        branch_tables_add_branch_chain(tables, ends.items, length, chain->key.event, chain->count,
                                       chain->cycles);
    }
    vec_deinit(&ends);
    table_deinit(&old);
}

static struct error *edit_frames(struct profile *profile, const struct transforms *transforms,
                                 unsigned *matched)
{
    size_t locations = profile_location_count(profile);
    struct editor self = {
        .profile = profile,
        .transforms = transforms,
        .plan.has_origins = pattern_is_given(&transforms->filters[FILTER_SHOW_FROM]),
        .plan.edits = NEW_ARRAY(struct location_edit, locations),
        .plan.longest_cycle = transforms->collapses_recursion
                                  ? LONGEST_CYCLE
                                  : transforms->granularity == GRANULARITY_OBJECT,
        .branch_ends = NEW_ARRAY(u32, locations),
    };
    renamer_init(&self.renamer, profile, &transforms->renaming);
    frame_matcher_init(&self.matcher, profile, transforms->filters);
    for (u32 i = 0; i < locations; i++)
        *matched |= edit_location(&self, i);
    *matched |= self.renamer.has_matched ? MATCHED_RENAME : 0;
    if (!transforms->only_branches)
        restack(profile, &self.plan);
    u32 *new_edge_ids = edit_edges(&self);
    edit_log(&self, new_edge_ids);
    edit_chains(&self);

    free(new_edge_ids);
    renamer_deinit(&self.renamer);
    frame_matcher_deinit(&self.matcher);
    vec_deinit(&self.frames);
    vec_deinit(&self.coarsened);
    free(self.plan.edits);
    vec_deinit(&self.plan.replacements);
    free(self.branch_ends);
    return self.renamer.error;
}

static u32 add_root(struct profile *profile, const char *name)
{
    text_id text = profile_intern(profile, name);
    u32 frame = profile_add_frame(
        profile,
        (struct function){.name = text, .linkage_name = text, .object = NO_ID, .kind = CODE_USER},
        (struct frame){.flags = FRAME_ROOT});
    struct location head = {.object = NO_ID, .cause_object = NO_ID, .frame_count = 1};
    return profile_add_location(profile, &head, &frame);
}

static struct error *add_roots(struct profile *profile, struct part_rule rule)
{
    struct partition partition;
    struct error *error = partition_init(&partition, profile, rule);
    u32 *locations = NEW_ARRAY(u32, partition.names.count);
    for (size_t i = 0; i < partition.names.count; i++)
        locations[i] = add_root(profile, partition.names.items[i]);
    for (size_t i = 0; i < profile->contexts.count; i++)
        vec_push(&profile->roots,
                 partition.part_of[i] == NO_ID ? NO_ID : locations[partition.part_of[i]]);
    free(locations);
    partition_deinit(&partition);
    return error;
}

static struct error *check(const struct profile *profile, const struct transforms *transforms)
{
    if (transforms->only_branches && transforms->collapses_recursion)
        return error_create(ERROR_INPUT, profile_inputs_name(profile),
                            "these chains are branch stacks, which have no recursion to collapse; "
                            "leave out --collapse-recursion");
    vec_foreach (input, &profile->inputs) {
        if (transforms->granularity && transforms->granularity != GRANULARITY_FUNCTION &&
            !input->format->has_objects)
            return error_create(ERROR_INPUT, input->name,
                                "folded stacks have no binaries, lines or addresses for "
                                "--granularity; use the original perf.data");
    }
    return NULL;
}

bool transforms_edit_frames(const struct transforms *transforms)
{
    return transforms_have_filters(transforms) || transforms->collapses_recursion ||
           renaming_is_given(&transforms->renaming) ||
           transforms->granularity > GRANULARITY_ADDRESS;
}

struct error *transform_profile(struct profile *profile, const struct transforms *transforms,
                                unsigned *matched)
{
    *matched = 0;
    struct error *error = check(profile, transforms);
    if (!error && transforms_edit_frames(transforms))
        error = edit_frames(profile, transforms, matched);
    if (!error && transforms->has_root)
        error = add_roots(profile, transforms->root);
    return error;
}
