#include "load/code/list_heaviest.h"

#include "profile/analysis/annotate/chosen_functions.h"
#include "profile/analysis/heat.h"

struct ranking {
    const struct profile *profile;
    u32 *rank_of;  /* by function: its best rank by any event, or NO_ID */
    bool *is_used; /* by location, in any event */
};

static void rank_by_event(struct ranking *self, u32 event, size_t top)
{
    const struct profile *profile = self->profile;
    struct selection selection = {.profile = profile,
                                  .events = NEW_ARRAY(bool, profile->events.count),
                                  .event_count = 1,
                                  .first_event = event};
    selection.events[event] = true;
    if (selection_has_addresses(&selection)) {
        struct pattern any = {0};
        struct chosen_functions chosen;
        chosen_functions_init(
            &chosen, &selection, 1,
            &(struct function_choice){
                .names = &any, .top = top, .ranked_by = COST_SELF, .by_instruction = true});
        for (size_t i = 0; i < chosen.index_of.count; i++)
            self->rank_of[i] = MIN(self->rank_of[i], chosen.index_of.items[i]);
        for (size_t i = 0; i < chosen.is_used.count; i++)
            self->is_used[i] |= chosen.is_used.items[i];
        chosen_functions_deinit(&chosen);
    }
    free(selection.events);
}

static void ranking_init(struct ranking *self, const struct profile *profile, size_t functions)
{
    *self = (struct ranking){.profile = profile,
                             .rank_of = NEW_ARRAY(u32, profile->functions.count),
                             .is_used = NEW_ARRAY(bool, profile_location_count(profile))};
    for (size_t i = 0; i < profile->functions.count; i++)
        self->rank_of[i] = NO_ID;
    for (u32 event = 0; event < profile->events.count; event++) {
        if (!weight_is_zero(profile->events.items[event].kept))
            rank_by_event(self, event, functions);
    }
}

static u32 rank_of_location(const struct ranking *self, u32 location)
{
    return self->rank_of[profile_real_function(self->profile, location)];
}

/* A function is a name in an object. */
static int compare_functions(const struct ranking *self, u32 a, u32 b)
{
    const struct profile *profile = self->profile;
    int order = COMPARE(rank_of_location(self, a), rank_of_location(self, b));
    order = order ? order
                  : profile_compare_texts(profile, profile_real_name(profile, a),
                                          profile_real_name(profile, b));
    return order ? order
                 : COMPARE(profile_location(profile, a)->object,
                           profile_location(profile, b)->object);
}

static int compare_locations(const void *a, const void *b, void *ranking)
{
    u32 x = *(const u32 *)a, y = *(const u32 *)b;
    int order = compare_functions(ranking, x, y);
    return order ? order : COMPARE(x, y);
}

/* Keeps the symbols that fit, in the order of their locations. */
static void trim_listing(struct code_listing *listing, const u32 *locations, size_t count,
                         size_t room)
{
    bool *is_seen = NEW_ARRAY(bool, listing->symbols.count);
    struct code_listing old = {.instructions = listing->instructions};
    listing->instructions = (__typeof__(listing->instructions)){0};
    for (size_t i = 0; i < count; i++) {
        u32 id = code_listing_symbol_of(listing, locations[i]);
        if (id == NO_ID || is_seen[id])
            continue;
        is_seen[id] = true;
        struct listed_symbol *symbol = &listing->symbols.items[id];
        size_t first = listing->instructions.count;
        if (symbol->count > room - first)
            *symbol = (struct listed_symbol){
                .fault =
                    "the report reached its size limit; raise --limit, or use perfconv annotate"};
        for (size_t j = 0; j < symbol->count; j++)
            vec_push(&listing->instructions, old.instructions.items[symbol->first + j]);
        symbol->first = first;
    }
    code_listing_deinit(&old);
    free(is_seen);
}

void list_heaviest_code(struct code_listing *listing, struct profile *profile,
                        const struct kept_code *kept, struct listing_limits limits)
{
    struct ranking ranking;
    ranking_init(&ranking, profile, limits.functions);
    VEC(u32) locations = {0};
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        if (ranking.is_used[id] && rank_of_location(&ranking, id) != NO_ID)
            vec_push(&locations, id);
    }
    vec_sort(&locations, compare_locations, &ranking);
    for (size_t i = 0, functions = 0; i < locations.count; i++) {
        functions += !i || compare_functions(&ranking, locations.items[i - 1], locations.items[i]);
        if (functions > limits.functions)
            locations.count = i;
    }
    free(ranking.rank_of);
    free(ranking.is_used);

    list_code(listing, profile, kept, locations.items, locations.count);
    trim_listing(listing, locations.items, locations.count, limits.instructions);
    vec_deinit(&locations);
}
