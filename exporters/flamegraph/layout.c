#include "exporters/flamegraph/layout.h"

#include <math.h>

#define LEAST_DRAWN_PIXELS 0.1

/* What the two kinds of box may add to the file, and about what each costs besides its name. */
#define DRAWN_BUDGET (900 * KIB)
#define LISTED_BUDGET (800 * KIB)
#define DRAWN_BOX_SIZE 170
#define LISTED_BOX_SIZE 18
#define LISTED_NAME_SIZE 16

/* Values are counted in classes, sixteen to each power of two, so that none need be sorted. */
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

/* The least value such that all boxes from it up stay within the budget. */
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

static struct weight *sum_subtrees(const struct call_tree *calls)
{
    size_t count = calls->tree.nodes.count;
    struct weight *totals =
        memcpy(mem_alloc(count, sizeof *totals), calls->self.items, count * sizeof *totals);
    for (size_t node = count - 1; node > 0; node--)
        weight_add(&totals[calls->tree.nodes.items[node].parent], totals[node]);
    return totals;
}

struct planner {
    struct layout *layout;
    const struct call_tree *calls;
    const struct selection *selection;
    struct weight *totals;
    bool negate;
    u64 least_listed;
};

static u64 value_of(const struct planner *self, u32 node)
{
    return selection_value(self->selection, self->totals[node]);
}

static void fit_to_budget(struct planner *self)
{
    const struct call_tree *calls = self->calls;
    u64 drawn[CLASS_COUNT] = {0}, listed[CLASS_COUNT] = {0};
    u64 *widest = NEW_ARRAY(u64, calls->labels.count);
    for (u32 node = 1; node < calls->tree.nodes.count; node++) {
        u32 label = calls->tree.nodes.items[node].value;
        if (label == NO_ID)
            continue;
        u64 value = value_of(self, node);
        drawn[class_of(value)] += DRAWN_BOX_SIZE + call_tree_text(calls, node).size;
        listed[class_of(value)] += LISTED_BOX_SIZE;
        widest[label] = MAX(widest[label], value);
    }
    for (u32 label = 0; label < calls->labels.count; label++)
        listed[class_of(widest[label])] +=
            LISTED_NAME_SIZE + calls->texts.entries.items[calls->labels.items[label].text].size;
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

static void add_box(struct planner *self, u32 node, u32 depth, u64 start)
{
    const struct call_tree *calls = self->calls;
    struct layout *layout = self->layout;
    struct box box = {calls->tree.nodes.items[node].value, depth, start, value_of(self, node),
                      self->totals[node].samples,          0};
    if (calls->baseline_self.count)
        box.change = (i64)(selection_value(self->selection, calls->self.items[node]) -
                           calls->baseline_self.items[node]);
    box.change = self->negate ? (i64)(0 - (u64)box.change) : box.change;
    vec_push(&layout->boxes, box);
    layout->greatest_change =
        MAX(layout->greatest_change, box.change < 0 ? -(u64)box.change : (u64)box.change);
    if (box.value >= layout->least_drawn)
        layout->drawn_depth = MAX(layout->drawn_depth, depth);
}

static void place_boxes(struct planner *self, const struct tree_children *children)
{
    VEC(u64) next_starts = {0}; /* by depth */
    vec_push(&next_starts, 0);
    add_box(self, TREE_ROOT, 0, 0);

    struct tree_walk walk;
    for (tree_walk_init(&walk, children); tree_walk_step(&walk);) {
        if (walk.leaving) {
            next_starts.count--;
            continue;
        }
        u64 start = *vec_last(&next_starts), value = value_of(self, walk.node);
        bool is_frame = self->calls->tree.nodes.items[walk.node].value != NO_ID;
        *vec_last(&next_starts) += value;
        if (is_frame && value >= self->least_listed)
            add_box(self, walk.node, next_starts.count, start);
        else
            tree_walk_skip_children(&walk);
        self->layout->is_complete &= !is_frame || !value || value >= self->least_listed;
        vec_push(&next_starts, start);
    }
    tree_walk_deinit(&walk);
    vec_deinit(&next_starts);
}

void layout_init(struct layout *layout, const struct call_tree *calls,
                 const struct selection *selection, const struct label_style *style,
                 const struct flamegraph_options *options)
{
    struct planner self = {layout, calls, selection, sum_subtrees(calls), options->negate, 0};
    double asked = options->total * pow(10, selection_decimals(selection));
    *layout = (struct layout){.extent = MAX(value_of(&self, TREE_ROOT), (u64)fmin(asked, 0x1p62)),
                              .is_complete = true};
    choose_thresholds(&self, options);

    u32 *ranks = style->in_time ? NULL : call_tree_label_ranks(calls);
    struct tree_children children;
    tree_children_init(&children, &calls->tree, ranks);
    place_boxes(&self, &children);
    tree_children_deinit(&children);
    free(ranks);
    free(self.totals);
}

void layout_deinit(struct layout *layout)
{
    vec_deinit(&layout->boxes);
}
