#include "exporters/flamegraph/layout.h"

#include "profile/analysis/compare/comparison.h"

#include <math.h>

#define LEAST_DRAWN_PIXELS 0.1

/*
 * How many bytes drawn and listed boxes may add to the file, and the rough size of each without its
 * name.
 */
#define SHORT_FORMS_SIZE 200 /* of a long name, in bytes */
#define DRAWN_BUDGET (900 * KIB)
#define LISTED_BUDGET (800 * KIB)
#define DRAWN_BOX_SIZE 170
#define LISTED_BOX_SIZE 18
#define LISTED_NAME_SIZE 16
#define COMPARED_BOX_SIZE 32 /* extra bytes for a box with its own colour and remark */
#define CHANGES_SIZE 32      /* more still if that remark gives changes */

/* The space between the two towers, as a fraction of their combined width. */
#define TOWER_SPACING 0.015

/* A histogram of values, with sixteen classes per power of two, avoids sorting the boxes. */
#define CLASS_BITS 4
#define CLASS_COUNT (64 << CLASS_BITS)

static size_t class_of(u64 value)
{
    if (value < BIT(CLASS_BITS))
        return value;
    size_t shift = 63 - CLASS_BITS - __builtin_clzll(value);
    return (shift << CLASS_BITS) + (value >> shift);
}

static u64 least_of_class(size_t class)
{
    size_t shift = class >> CLASS_BITS;
    return shift ? (BIT(CLASS_BITS) + class % BIT(CLASS_BITS)) << (shift - 1) : class;
}

/* Returns the smallest value such that all boxes at least that wide fit in the budget. */
static u64 least_affordable(const u64 *costs, u64 budget)
{
    u64 spent = 0;
    for (size_t class = CLASS_COUNT - 1; class > 0; class --) {
        if (spent && spent + costs[class] > budget)
            return least_of_class(class + 1);
        spent += costs[class];
    }
    return 1;
}

enum tower { TOWER_PRESENT, TOWER_VANISHED, TOWER_COUNT };

/* The arrays are indexed by node. One that this kind of graph does not use is NULL. */
struct planner {
    struct layout *layout;
    const struct call_tree *calls;
    const struct selection *selection;
    const struct flamegraph_options *options;
    enum coloring coloring;
    struct weight *totals, *other_totals, *state_totals[STATE_COUNT];
    struct weight *widths[TOWER_COUNT];
    u64 least_listed;
};

static struct weight *sum_subtrees(const struct call_tree *calls, const struct weight *own)
{
    size_t count = calls->tree.nodes.count;
    struct weight *totals = memcpy(mem_alloc(count, sizeof *own), own, count * sizeof *own);
    weights_sum_subtrees(totals, &calls->tree);
    return totals;
}

static struct weight *sum_vanished(const struct planner *self)
{
    const struct call_tree *calls = self->calls;
    struct weight *weights = NEW_ARRAY(struct weight, calls->tree.nodes.count);
    for (size_t node = 1; node < calls->tree.nodes.count; node++) {
        if (!selection_value(self->selection, self->totals[node]))
            weights[node] = calls->other_self[node];
    }
    weights_sum_subtrees(weights, &calls->tree);
    return weights;
}

static u64 value_of(const struct planner *self, enum tower tower, u32 node)
{
    if (tower == TOWER_PRESENT)
        return selection_value(widths_of(self->selection), self->widths[tower][node]);
    return self->widths[tower]
               ? selection_baseline_value(self->selection, self->widths[tower][node])
               : 0;
}

/* The short forms are estimated, since most names will not be listed at all. */
static size_t listed_name_size(const struct call_tree *calls, u32 name_id)
{
    const char *name = interned(&calls->texts, calls->node_names.items[name_id].text);
    size_t size = strlen(name);
    return LISTED_NAME_SIZE + size + (strpbrk(name, ":.<@") ? MIN(2 * size, SHORT_FORMS_SIZE) : 0);
}

static void fit_to_budget(struct planner *self)
{
    const struct call_tree *calls = self->calls;
    u64 drawn[CLASS_COUNT] = {0}, listed[CLASS_COUNT] = {0};
    u64 *widest = NEW_ARRAY(u64, calls->node_names.count);
    size_t more = self->coloring == COLOR_BY_NAME ? 0 : COMPARED_BOX_SIZE;
    more += self->coloring == COLOR_BY_CHANGE ? CHANGES_SIZE : 0;
    for (enum tower tower = 0; tower < TOWER_COUNT && self->widths[tower]; tower++) {
        for (u32 node = 1; node < calls->tree.nodes.count; node++) {
            u32 name_id = calls->tree.nodes.items[node].value;
            if (name_id == NO_ID)
                continue;
            u64 value = value_of(self, tower, node);
            drawn[class_of(value)] += DRAWN_BOX_SIZE + more + call_tree_text(calls, node).size;
            listed[class_of(value)] += LISTED_BOX_SIZE + more;
            widest[name_id] = MAX(widest[name_id], value);
        }
    }
    for (u32 name_id = 0; name_id < calls->node_names.count; name_id++)
        listed[class_of(widest[name_id])] += listed_name_size(calls, name_id);
    free(widest);

    self->least_listed = least_affordable(listed, LISTED_BUDGET);
    u64 least_drawn = MAX(least_affordable(drawn, DRAWN_BUDGET), self->least_listed);
    self->layout->least_drawn = MAX(self->layout->least_drawn, least_drawn);
}

static void choose_thresholds(struct planner *self, const struct flamegraph_options *options)
{
    double pixels = options->has_min_width ? options->min_width : LEAST_DRAWN_PIXELS;
    double across = options->min_width_is_percent ? 100
                    : options->width              ? options->width
                                                  : NOMINAL_WIDTH;
    double least = ceil((double)self->layout->extent * fmin(pixels / across, 1));
    self->least_listed = self->layout->least_drawn = (u64)fmax(least, 1);
    if (!options->has_min_width)
        fit_to_budget(self);
}

static struct change compare_node(const struct planner *self, u32 node, enum cost_kind kind)
{
    bool in_total = kind == COST_TOTAL;
    struct weight after = in_total ? self->totals[node] : self->calls->self[node],
                  before = in_total ? self->other_totals[node] : self->calls->other_self[node];
    return compare_weights(self->selection, before, after, 0);
}

/* Waits are measured and not sampled, so even a single one can show a real change. */
static float certainty_of(const struct planner *self, u32 node)
{
    struct change change = compare_node(self, node, self->options->change);
    if (!change.amount || !change.is_sampling_noise || selection_event(self->selection)->is_derived)
        return 1;
    return (float)pow((double)change.amount / change.sampling_noise, 2);
}

static i64 change_of(const struct planner *self, enum tower tower, u32 node, enum cost_kind kind)
{
    const struct selection *selection = self->selection;
    if (tower == TOWER_VANISHED)
        return selection_value(selection, self->totals[node]) ? 0
                                                              : -(i64)value_of(self, tower, node);
    return compare_node(self, node, kind).amount;
}

static void divide_by_state(const struct planner *self, u32 node, struct box *box)
{
    u64 most = 0;
    for (size_t state = 0; state < STATE_COUNT; state++) {
        u64 value = selection_value(self->selection, self->state_totals[state][node]);
        box->state_percents[state] = (u8)lround(100.0 * (double)value / (double)MAX(box->value, 1));
        box->main_state = value > most ? state : box->main_state;
        most = MAX(most, value);
    }
}

static void add_box(struct planner *self, enum tower tower, u32 node, u32 depth, u64 start)
{
    const struct selection *selection = self->selection;
    struct layout *layout = self->layout;
    struct box box = {
        .name_id = self->calls->tree.nodes.items[node].value,
        .depth = depth,
        .start = start,
        .value = value_of(self, tower, node),
        .samples = self->widths[tower][node].samples,
        .is_vanished = tower == TOWER_VANISHED,
    };
    if (self->coloring == COLOR_BY_CHANGE) {
        i64 sign = self->options->negate ? -1 : 1;
        box.self_change = sign * change_of(self, tower, node, COST_SELF);
        box.total_change = sign * change_of(self, tower, node, COST_TOTAL);
        box.change = self->options->change == COST_TOTAL ? box.total_change : box.self_change;
        box.certainty = certainty_of(self, node);
    }
    if (self->coloring == COLOR_BY_RATIO)
        box.ratio = selection_ratio(selection, self->totals[node], selection->divisor,
                                    self->other_totals[node]);
    if (self->coloring == COLOR_BY_STATE)
        divide_by_state(self, node, &box);
    vec_push(&layout->boxes, box);
    if (!box.is_vanished)
        layout->greatest_change = MAX(layout->greatest_change, magnitude(box.change));
    if (box.value >= layout->least_drawn)
        layout->drawn_depth = MAX(layout->drawn_depth, depth);
}

/* A box whose children are being placed. */
struct level {
    u32 end; /* of its subtree */
    u64 next_start;
};

static void place_tower(struct planner *self, enum tower tower, u64 edge)
{
    const struct call_tree *calls = self->calls;
    VEC(struct level) path = {0};
    vec_push(&path, {.end = calls->ends[TREE_ROOT], .next_start = edge});
    add_box(self, tower, TREE_ROOT, 0, edge);

    for (u32 node = 1; node < calls->tree.nodes.count;) {
        while (vec_last(&path)->end <= node)
            path.count--;
        u64 start = vec_last(&path)->next_start, value = value_of(self, tower, node);
        bool is_frame = calls->tree.nodes.items[node].value != NO_ID;
        vec_last(&path)->next_start += value;
        self->layout->is_complete &= !is_frame || !value || value >= self->least_listed;
        if (is_frame && value >= self->least_listed) {
            add_box(self, tower, node, path.count, start);
            vec_push(&path, {.end = calls->ends[node++], .next_start = start});
        } else {
            node = calls->ends[node];
        }
    }
    vec_deinit(&path);
}

void layout_init(struct layout *layout, const struct call_tree *calls,
                 const struct selection *selection, const struct name_style *style,
                 const struct flamegraph_options *options)
{
    enum coloring coloring = coloring_of(selection, style);
    struct planner self = {.layout = layout,
                           .calls = calls,
                           .selection = selection,
                           .options = options,
                           .coloring = coloring,
                           .totals = sum_subtrees(calls, calls->self)};
    for (size_t state = 0; coloring == COLOR_BY_STATE && state < STATE_COUNT; state++)
        self.state_totals[state] = sum_subtrees(calls, calls->self_in_state[state]);
    if (coloring == COLOR_BY_CHANGE || coloring == COLOR_BY_RATIO)
        self.other_totals = sum_subtrees(calls, calls->other_self);
    self.widths[TOWER_PRESENT] = coloring == COLOR_BY_RATIO ? self.other_totals : self.totals;
    if (coloring == COLOR_BY_CHANGE)
        self.widths[TOWER_VANISHED] = sum_vanished(&self);

    double asked = options->total * pow(10, selection_decimals(widths_of(selection)));
    u64 whole = MAX(value_of(&self, TOWER_PRESENT, TREE_ROOT), (u64)fmin(asked, 0x1p62)),
        vanished = value_of(&self, TOWER_VANISHED, TREE_ROOT),
        space = vanished ? (u64)(((double)whole + (double)vanished) * TOWER_SPACING) : 0;
    *layout = (struct layout){
        .whole = whole, .extent = add_saturating(whole + space, vanished), .is_complete = true};
    if (coloring == COLOR_BY_CHANGE)
        layout->baseline_whole = selection_baseline_value(selection, self.other_totals[TREE_ROOT]);
    choose_thresholds(&self, options);

    place_tower(&self, TOWER_PRESENT, 0);
    if (vanished)
        place_tower(&self, TOWER_VANISHED, whole + space);
    layout->widths = self.widths[TOWER_PRESENT];
    free(layout->widths == self.totals ? self.other_totals : self.totals);
    for (size_t state = 0; state < STATE_COUNT; state++)
        free(self.state_totals[state]);
    free(self.widths[TOWER_VANISHED]);
}

void layout_deinit(struct layout *layout)
{
    vec_deinit(&layout->boxes);
    free(layout->widths);
}
