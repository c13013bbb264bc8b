#include "exporters/chains/view.h"

#include "base/text.h"

void view_write_summary(const struct chains_view *view, struct out *out)
{
    text_count(out, view->report->chains, "chain");
    out_printf(out,
               view->report->from_call_stacks
                   ? " from call stacks of %s, which has no branch stacks"
                   : " from branch stacks of %s",
               view->selection->name);
    if (view->report->empty_stacks) {
        out_text(out, "; ");
        text_count(out, view->report->empty_stacks, "sample");
        out_text(out, " had none");
    }
}

void view_write_chain(const struct chains_view *view, struct out *out,
                      const struct frequent_chain *chain)
{
    for (size_t at = 0, run; at < chain->length; at += run) {
        for (run = 1; at + run < chain->length && chain->groups[at + run] == chain->groups[at];)
            run++;
        out_printf(out, "%s%s", at ? " > " : "", view_group_name(view, chain->groups[at]));
        if (run > 1)
            out_printf(out, " ×%zu", run);
    }
}
