#include "exporters/annotate/cost_columns.h"

#include "base/text.h"
#include "profile/analysis/compare/comparison.h"

#define LETTERS 26

static const char *const kind_names[COST_KINDS] = {[COST_SELF] = "self", [COST_TOTAL] = "total"};

static const struct selection *selection_at(const struct cost_columns *self, size_t index)
{
    return self->annotation->chosen->selections.items[index];
}

void cost_columns_init(struct cost_columns *self, const struct annotation *annotation)
{
    const struct selection *first = annotation->chosen->selections.items[0];
    *self = (struct cost_columns){.annotation = annotation,
                                  .selection = first,
                                  .count = annotation->chosen->event_count + !!first->divisor};
    for (size_t i = 0; i < self->count; i++) {
        const char *name = selection_at(self, i)->name;
        size_t duplicates = 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            duplicates += text_equal(selection_at(self, earlier)->name, name);
        vec_push(&self->names,
                 duplicates ? arena_printf(&self->arena, "%s#%zu", name, duplicates + 1) : name);
        vec_push(&self->letters,
                 arena_printf(&self->arena, "%c%.0zu", (char)('A' + i % LETTERS), i / LETTERS));
    }
}

void cost_columns_deinit(struct cost_columns *self)
{
    vec_deinit(&self->names);
    vec_deinit(&self->letters);
    arena_deinit(&self->arena);
}

static void add_column(struct grid *grid, const char *name, const char *heading,
                       enum column_need need)
{
    grid_add_column(grid, (struct column){.name = grid_is_for_people(grid) ? heading : name,
                                          .is_number = true,
                                          .need = need});
}

#define PRINT(...) arena_printf(&grid->arena, __VA_ARGS__)

static const char *prefix_of(const struct cost_columns *self, struct grid *grid, size_t event)
{
    return event ? PRINT("%s_", self->names.items[event]) : "";
}

static void add_event_columns(const struct cost_columns *self, struct grid *grid, size_t event)
{
    const char *prefix = prefix_of(self, grid, event);
    const char *suffix = self->count > 1 ? PRINT(" %s", self->letters.items[event]) : "";
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        const char *name = kind_names[kind];
        add_column(grid, PRINT("%s%s", prefix, name), PRINT("%s%s", name, suffix),
                   event ? COLUMN_ASKED_FOR : COLUMN_ESSENTIAL);
        add_column(grid, PRINT("%s%s_samples", prefix, name), "", COLUMN_UNSHOWN);
    }
    bool has_room = self->count == 1 && !self->selection->baseline;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        add_column(grid, PRINT("%s%s_percent", prefix, kind_names[kind]),
                   PRINT("%s%%", kind_names[kind]), has_room ? COLUMN_EXTRA : COLUMN_UNSHOWN);
}

void cost_columns_add(const struct cost_columns *self, struct grid *grid)
{
    for (size_t event = 0; event < self->count; event++)
        add_event_columns(self, grid, event);
    for (size_t event = 0; self->selection->divisor && event + 1 < self->count; event++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            add_column(grid, PRINT("%s%s_ratio", prefix_of(self, grid, event), kind_names[kind]),
                       PRINT("%s %s/%s", kind_names[kind], self->letters.items[event],
                             *vec_last(&self->letters)),
                       event || kind ? COLUMN_ASKED_FOR : COLUMN_ESSENTIAL);
    }
    for (enum cost_kind kind = 0; self->selection->baseline && kind < COST_KINDS; kind++) {
        const char *name = kind_names[kind];
        add_column(grid, PRINT("base_%s", name), "", COLUMN_UNSHOWN);
        add_column(grid, PRINT("%s_change", name), PRINT("%s change", name),
                   kind ? COLUMN_ASKED_FOR : COLUMN_ESSENTIAL);
        add_column(grid, PRINT("%s_within_noise", name), "", COLUMN_UNSHOWN);
    }
    if (self->annotation->has_branches) {
        add_column(grid, "taken", "taken", COLUMN_USEFUL);
        add_column(grid, "mispredicted", "mispredicted",
                   self->annotation->has_predictions ? COLUMN_USEFUL : COLUMN_UNSHOWN);
    }
}

static struct cost cost_of(const struct cost_columns *self, size_t selection, u32 item)
{
    return item == NO_ID ? (struct cost){0} : self->annotation->costs.items[selection][item];
}

static bool is_shown(const struct grid *grid, u64 value)
{
    return value || !grid_is_for_people(grid);
}

static void add_value(struct grid *grid, const struct selection *selection, u64 value)
{
    if (!grid_is_for_people(grid))
        selection_write_value(selection, &grid->scratch, value);
    else if (value)
        selection_write_readable(selection, &grid->scratch, value);
    grid_take_scratch(grid);
}

static void fill_event(struct grid *grid, const struct selection *selection, struct cost cost)
{
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        add_value(grid, selection, selection_value(selection, cost.of[kind]));
        grid_count_if(grid, selection->total.samples, cost.of[kind].samples);
    }
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        u64 value = selection_value(selection, cost.of[kind]);
        grid_percent(grid, value,
                     is_shown(grid, value) ? selection_value(selection, selection->total) : 0);
    }
}

/* The baseline's costs at the addresses of another build say nothing about this one's. */
static bool is_comparable(const struct annotation *annotation, u32 id)
{
    if (id == NO_ID || annotation->items.items[id].location == NO_ID)
        return true;
    return !annotation->functions.items[annotation->items.items[id].key.function].has_other_build;
}

static void fill_change(const struct cost_columns *self, struct grid *grid, u32 item,
                        enum cost_kind kind)
{
    if (!is_comparable(self->annotation, item)) {
        for (int cell = 0; cell < 3; cell++)
            grid_text(grid, NULL);
        return;
    }
    struct cost now = cost_of(self, 0, item), before = cost_of(self, self->count, item);
    struct change change = stats_change(
        &(struct stats){.selection = self->selection, .costs = &now, .baseline_costs = &before}, 0,
        kind);
    add_value(grid, self->selection, change.before);
    if (grid_is_for_people(grid) && change.amount)
        out_printf(&grid->scratch, "%s%s", change.is_noise ? "~ " : "",
                   change.amount > 0 ? "+" : "");
    out_text(&grid->scratch, change.amount < 0 ? "-" : "");
    add_value(grid, self->selection, magnitude(change.amount));
    grid_tint(grid, change.is_noise ? TINT_FAINT : change.amount > 0 ? TINT_RISE : TINT_FALL);
    grid_text(grid, change.is_noise ? "true" : "false");
}

void cost_columns_fill(const struct cost_columns *self, struct grid *grid, u32 item)
{
    const struct selection *divisor = self->selection->divisor;
    for (size_t event = 0; event < self->count; event++)
        fill_event(grid, selection_at(self, event), cost_of(self, event, item));
    for (size_t event = 0; divisor && event + 1 < self->count; event++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            grid_ratio(grid, selection_ratio(selection_at(self, event),
                                             cost_of(self, event, item).of[kind], divisor,
                                             cost_of(self, self->count - 1, item).of[kind]));
    }
    for (enum cost_kind kind = 0; self->selection->baseline && kind < COST_KINDS; kind++)
        fill_change(self, grid, item, kind);
    if (self->annotation->has_branches) {
        struct branch_counts counts = item == NO_ID ? (struct branch_counts){0}
                                                    : self->annotation->items.items[item].branches;
        grid_count_if(grid, is_shown(grid, counts.entries), counts.entries);
        grid_count_if(grid, counts.with_prediction, counts.mispredicted);
    }
}
