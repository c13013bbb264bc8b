#include "exporters/chains/view.h"

#include "base/text.h"
#include "profile/names/short_name.h"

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

const char **view_whole_names(const struct chains_view *view, struct arena *arena)
{
    const char **names = arena_alloc(arena, view->report->groups.count * sizeof *names);
    for (u32 group = 0; group < view->report->groups.count; group++)
        names[group] = view_group_name(view, group);
    return names;
}

void view_shorten_names(const struct chains_view *view, const char **names, size_t groups,
                        size_t chains, size_t columns, struct arena *arena)
{
    if (!view->options->by_function)
        return;
    TABLE(u32) shown = {0};
    for (u32 group = 0; group < groups; group++)
        table_intern(&shown, &group);
    for (size_t i = 0; i < chains; i++) {
        const struct frequent_chain *chain = &view->report->frequent.items[i];
        for (size_t at = 0; at < chain->length; at++)
            table_intern(&shown, &chain->groups[at]);
    }

    const char **forms = NEW_ARRAY(const char *, shown.count);
    struct out escaped = {0};
    for (size_t i = 0; i < shown.count; i++) {
        text_escape(out_reset(&escaped), names[shown.items[i]], NULL);
        forms[i] = arena_strdup(arena, out_string(&escaped));
    }
    short_names(forms, shown.count, columns, arena, forms);
    for (size_t i = 0; i < shown.count; i++)
        names[shown.items[i]] = forms[i];
    out_deinit(&escaped);
    free(forms);
    table_deinit(&shown);
}

size_t write_chain_run(struct out *out, const char *const *names,
                       const struct frequent_chain *chain, size_t at)
{
    size_t end = at + 1;
    while (end < chain->length && chain->groups[end] == chain->groups[at])
        end++;
    out_printf(out, "%s%s", at ? "> " : "", names[chain->groups[at]]);
    if (end - at > 1)
        out_printf(out, " ×%zu", end - at);
    return end;
}
