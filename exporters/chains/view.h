/* What the tables and the charts of chains share. */
#pragma once

#include "exporters/chains/chains.h"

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

/* What the cost is called. */
static inline const char *view_cost_name(const struct chains_view *view)
{
    return !view->report->from_call_stacks ? "cycles"
           : view->selection->by_samples   ? "samples"
                                           : "period";
}

/* "1,200 chains from branch stacks of cycles", not escaped. */
void view_write_summary(const struct chains_view *view, struct out *out);

/* "memory ×3 > application", not escaped. */
void view_write_chain(const struct chains_view *view, struct out *out,
                      const struct frequent_chain *chain);

void view_write_charts(const struct chains_view *view, struct out *out, size_t top);
