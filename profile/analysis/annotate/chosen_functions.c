#include "profile/analysis/annotate/chosen_functions.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/analysis/annotate/charges.h"
#include "profile/names/name_pattern.h"

struct candidate {
    struct chosen_function key;
    bool is_own;      /* an input has it, and not only the baseline */
    bool is_named;    /* it is not a placeholder such as [libc.so.6] */
    bool is_real;     /* it is somewhere not inlined */
    struct cost cost; /* in the first selection */
    u32 index;        /* among the chosen, or NO_ID */
};

struct chooser {
    struct chosen_functions *chosen;
    TABLE(struct candidate) candidates;
    u32 *candidate_of; /* by function */
};

static void list_selections(struct chosen_functions *self, const struct selection *selections,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_listed =
            i && selections->divisor && selection_equal(selections->divisor, &selections[i]);
        vec_foreach (earlier, &self->selections)
            is_listed |= selection_equal(*earlier, &selections[i]);
        if (!is_listed)
            vec_push(&self->selections, &selections[i]);
    }
    self->event_count = self->selections.count;
    if (selections->divisor)
        vec_push(&self->selections, selections->divisor);
    if (selections->baseline)
        vec_push(&self->selections, selections->baseline);
}

static void mark_used(struct chosen_functions *self, const struct selection *selection)
{
    const struct profile *profile = self->profile;
    struct weight *weights = weigh_stacks(selection);
    weights_sum_subtrees(weights, &profile->stacks);
    for (u32 node = 1; node < profile->stacks.nodes.count; node++)
        self->is_used.items[profile->stacks.nodes.items[node].value] |=
            !weight_is_zero(weights[node]);
    free(weights);
    vec_foreach (edge, &profile->branches.edges) {
        if (selection == self->selections.items[0] && selection->events[edge->key.event])
            self->is_used.items[edge->key.from] = true;
    }
}

static void list_candidates(struct chooser *self)
{
    const struct profile *profile = self->chosen->profile;
    self->candidate_of = NEW_ARRAY(u32, profile->functions.count);
    for (u32 i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        self->candidate_of[i] =
            table_intern(&self->candidates, &(struct chosen_function){.name = function->name,
                                                                      .object = function->object});
        self->candidates.items[self->candidate_of[i]].index = NO_ID;
    }
}

/* Stripped code that was split by its unwind tables has a cause, but a name of its own too. */
static bool has_name(const struct profile *profile, u32 id)
{
    const struct location *location = profile_location(profile, id);
    return !location->cause ||
           (location->object != NO_ID &&
            profile_real_name(profile, id) != profile->objects.items[location->object].placeholder);
}

/* Call this while only the locations of the inputs are marked as used. */
static void weigh_candidates(struct chooser *self)
{
    const struct chosen_functions *chosen = self->chosen;
    const struct profile *profile = chosen->profile;
    struct charges charges = {0};
    for (u32 id = 0; id < chosen->is_used.count; id++) {
        const struct location *location = profile_location(profile, id);
        bool is_code = chosen->is_used.items[id] && !location->is_cut &&
                       !profile_location_is_skipped(profile, location);
        u32 count = is_code ? chosen_functions_frame_count(chosen, location) : 0;
        for (u32 i = 0; i < count; i++) {
            const struct frame *frame = &profile->frames.items[location->frames[i]];
            u32 item = self->candidate_of[frame->function];
            struct candidate *candidate = &self->candidates.items[item];
            candidate->is_own = true;
            candidate->is_named |= i || has_name(profile, id);
            candidate->is_real |= !i;
            charges_add(&charges, item, chosen->choice.by_instruction || i + 1 == count);
        }
        charges_next_location(&charges);
    }
    struct cost *costs = charges_sum(&charges, self->candidates.count, chosen->selections.items[0]);
    for (size_t i = 0; i < self->candidates.count; i++)
        self->candidates.items[i].cost = costs[i];
    free(costs);
    charges_deinit(&charges);
}

static u64 value_of(const struct chooser *self, const struct candidate *candidate,
                    enum cost_kind kind)
{
    return selection_value(self->chosen->selections.items[0], candidate->cost.of[kind]);
}

static bool is_wanted(const struct chooser *self, const struct candidate *candidate)
{
    const struct function_choice *choice = &self->chosen->choice;
    if (!candidate->is_own)
        return false;
    if (pattern_is_given(choice->names))
        return pattern_matches_name(choice->names,
                                    profile_text(self->chosen->profile, candidate->key.name));
    return candidate->is_named && (candidate->is_real || !choice->by_instruction) &&
           value_of(self, candidate, choice->ranked_by);
}

static int compare_candidates(const void *a, const void *b, void *context)
{
    const struct chooser *self = context;
    const struct profile *profile = self->chosen->profile;
    const struct candidate *x = *(struct candidate *const *)a, *y = *(struct candidate *const *)b;
    enum cost_kind first = self->chosen->choice.ranked_by;
    enum cost_kind second = first == COST_SELF ? COST_TOTAL : COST_SELF;
    int order = COMPARE(value_of(self, y, first), value_of(self, x, first));
    order = order ? order : COMPARE(value_of(self, y, second), value_of(self, x, second));
    order = order ? order : profile_compare_texts(profile, x->key.name, y->key.name);
    return order ? order : COMPARE(x->key.object, y->key.object);
}

static void choose(struct chooser *self)
{
    struct chosen_functions *chosen = self->chosen;
    VEC(struct candidate *) wanted = {0};
    vec_foreach (candidate, &self->candidates) {
        if (is_wanted(self, candidate))
            vec_push(&wanted, candidate);
    }
    vec_sort(&wanted, compare_candidates, self);
    vec_foreach (candidate, &wanted) {
        if (chosen->choice.top && chosen->list.count == chosen->choice.top)
            break;
        (*candidate)->index = chosen->list.count;
        vec_push(&chosen->list, (*candidate)->key);
    }
    if (pattern_is_given(chosen->choice.names))
        chosen->left_out = wanted.count - chosen->list.count;
    vec_deinit(&wanted);
}

static bool objects_are_alike(const struct profile *profile, u32 a, u32 b)
{
    if (a == NO_ID || b == NO_ID)
        return true;
    return (profile->objects.items[a].is_program && profile->objects.items[b].is_program) ||
           text_equal(path_base(profile_object_path(profile, a)),
                      path_base(profile_object_path(profile, b)));
}

/*
 * A function that only the baseline has belongs to a chosen one of the same name. If the inputs
 * have several of that name, the objects must also be two programs, or files of one name.
 */
static void match_baseline(struct chooser *self)
{
    const struct chosen_functions *chosen = self->chosen;
    u32 *own_count = NEW_ARRAY(u32, chosen->profile->strings.entries.count);
    u32 *first_plus_one = NEW_ARRAY(u32, chosen->profile->strings.entries.count);
    vec_foreach (candidate, &self->candidates)
        own_count[candidate->key.name] += candidate->is_own;
    for (size_t i = chosen->list.count; i > 0; i--)
        first_plus_one[chosen->list.items[i - 1].name] = i;

    vec_foreach (candidate, &self->candidates) {
        text_id name = candidate->key.name;
        for (u32 i = first_plus_one[name] - 1;
             !candidate->is_own && i < chosen->list.count && candidate->index == NO_ID; i++) {
            const struct chosen_function *function = &chosen->list.items[i];
            if (function->name == name &&
                (own_count[name] == 1 ||
                 objects_are_alike(chosen->profile, function->object, candidate->key.object)))
                candidate->index = i;
        }
    }
    free(first_plus_one);
    free(own_count);
}

void chosen_functions_init(struct chosen_functions *self, const struct selection *selections,
                           size_t count, const struct function_choice *choice)
{
    const struct profile *profile = selections->profile;
    *self = (struct chosen_functions){.choice = *choice, .profile = profile};
    list_selections(self, selections, count);
    while (self->is_used.count < profile_location_count(profile))
        vec_push(&self->is_used, false);
    vec_foreach (selection, &self->selections) {
        if (*selection != selections->baseline)
            mark_used(self, *selection);
    }

    struct chooser chooser = {.chosen = self};
    list_candidates(&chooser);
    weigh_candidates(&chooser);
    choose(&chooser);
    if (selections->baseline) {
        mark_used(self, selections->baseline);
        match_baseline(&chooser);
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        vec_push(&self->index_of, chooser.candidates.items[chooser.candidate_of[i]].index);
    free(chooser.candidate_of);
    table_deinit(&chooser.candidates);
}

void chosen_functions_deinit(struct chosen_functions *self)
{
    vec_deinit(&self->selections);
    vec_deinit(&self->list);
    vec_deinit(&self->index_of);
    vec_deinit(&self->is_used);
}

u32 *chosen_functions_locations(const struct chosen_functions *self, size_t *count)
{
    VEC(u32) ids = {0};
    for (u32 id = 0; id < self->is_used.count; id++) {
        const struct location *location = profile_location(self->profile, id);
        bool is_shown = false;
        for (u32 i = 0; i < chosen_functions_frame_count(self, location); i++) {
            u32 index = chosen_functions_find(self, location->frames[i]);
            is_shown |= index != NO_ID && self->list.items[index].object == location->object;
        }
        if (is_shown && self->is_used.items[id])
            vec_push(&ids, id);
    }
    *count = ids.count;
    return ids.items;
}
