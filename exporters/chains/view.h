/* A chain report with its options, and the wording that the tables and the charts share. */
#pragma once

#include "exporters/chains/options.h"
#include "profile/analysis/chains.h"

struct chains_view {
    const struct selection *selection;
    const struct chains_options *options;
    const struct chain_report *report;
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

/* Writes unescaped text such as "memory ×3 > application". */
void view_write_chain(const struct chains_view *view, struct out *out,
                      const struct frequent_chain *chain);
