#include "profile/analysis/chains/chains.h"

#include "profile/analysis/chains/branch_chains.h"
#include "profile/analysis/chains/call_chains.h"
#include "profile/analysis/edges.h"

/* The arrays are indexed by `by_function`. Whatever was not prepared is zero. */
struct chain_finder {
    const struct profile *profile;
    const struct event_index *index;
    struct function_stacks functions;
    struct grouping groupings[2];
    struct group_stacks group_stacks[2];
};

struct chain_finder *chain_finder_create(const struct profile *profile,
                                         const struct event_index *index)
{
    struct chain_finder *finder = NEW(struct chain_finder);
    finder->profile = profile;
    finder->index = index;
    return finder;
}

void chain_finder_destroy(struct chain_finder *finder)
{
    for (size_t i = 0; i < ARRAY_SIZE(finder->groupings); i++) {
        group_stacks_deinit(&finder->group_stacks[i]);
        grouping_deinit(&finder->groupings[i]);
    }
    function_stacks_deinit(&finder->functions);
    free(finder);
}

void chain_finder_prepare(struct chain_finder *finder, const struct selection *selection,
                          bool by_function, struct pool *pool)
{
    struct grouping *grouping = &finder->groupings[by_function];
    struct group_stacks *stacks = &finder->group_stacks[by_function];
    if (!grouping->group_of)
        grouping_init(grouping, finder->profile, by_function);
    if (stacks->functions || selection_had_branches(selection))
        return;
    if (!finder->functions.rows)
        function_stacks_init(&finder->functions, finder->profile, &finder->index->rows, pool);
    group_stacks_init(stacks, &finder->functions, grouping, finder->profile, pool);
}

struct chain_report *chain_finder_report(const struct chain_finder *finder,
                                         const struct selection *selection, bool by_function,
                                         struct chain_limits limits)
{
    struct chain_counter *counter =
        chain_counter_create(finder->profile, &finder->groupings[by_function], limits);
    if (selection_had_branches(selection))
        count_branch_chains(counter, &finder->index->log, selection);
    else
        count_call_chains(counter, &finder->group_stacks[by_function], selection);
    return chain_counter_finish(counter);
}

struct chain_report *chain_report_create(const struct selection *selection, bool by_function,
                                         struct chain_limits limits, struct pool *pool)
{
    struct event_index index;
    event_index_init(&index, selection->profile);
    struct chain_finder *finder = chain_finder_create(selection->profile, &index);
    chain_finder_prepare(finder, selection, by_function, pool);
    struct chain_report *report = chain_finder_report(finder, selection, by_function, limits);
    chain_finder_destroy(finder);
    event_index_deinit(&index);
    return report;
}

void chain_report_destroy(struct chain_report *report)
{
    vec_deinit(&report->groups);
    vec_foreach (chain, &report->frequent)
        free(chain->groups);
    vec_deinit(&report->frequent);
    free(report);
}

bool selection_lost_all_chains(const struct selection *selection)
{
    const struct branch_tables *tables = &selection->profile->branches;
    bool had_any = false;
    vec_foreach (stack, &tables->log) {
        for (size_t i = 0; selection->events[stack->event] && i < stack->count; i++) {
            if (tables->entries.items[stack->first + i].source != NO_ID)
                return false;
            had_any = true;
        }
    }
    return had_any;
}
