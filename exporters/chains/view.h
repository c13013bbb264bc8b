/* A chain report with its options, and the wording that the tables and the charts share. */
#pragma once

#include "exporters/chains/options.h"
#include "profile/analysis/chains/chains.h"

struct chains_view {
    const struct selection *selection;
    const struct chains_options *options;
    const struct chain_report *report;
    size_t width; /* as in struct grid_layout */
};

static inline const char *view_group_name(const struct chains_view *view, u32 group)
{
    return profile_text(view->selection->profile, view->report->groups.items[group].name);
}

static inline bool view_shows(const struct chains_view *view, u32 group)
{
    return !view->options->only_unmatched || view->report->groups.items[group].is_unmatched;
}

/* The name of the cost, for headings. */
static inline const char *view_cost_name(const struct chains_view *view)
{
    return !view->report->from_call_stacks ? "cycles"
           : view->selection->by_samples   ? "samples"
                                           : "period";
}

/* Writes unescaped text such as "1,200 chains from branch stacks of cycles". */
void view_write_summary(const struct chains_view *view, struct out *out);

/* Returns each group's name, unescaped. The array is in `arena`. */
const char **view_whole_names(const struct chains_view *view, struct arena *arena);

/*
 * If the groups are functions, shortens the `names` of the first `groups` of them, and of all that
 * are in the first `chains` frequent chains.
 */
void view_shorten_names(const struct chains_view *view, const char **names, size_t groups,
                        size_t chains, size_t columns, struct arena *arena);

/*
 * Writes the entries of one group that start at `at`, as in "> memory ×3", and returns where the
 * next run starts. A space belongs between runs.
 */
size_t write_chain_run(struct out *out, const char *const *names,
                       const struct frequent_chain *chain, size_t at);
