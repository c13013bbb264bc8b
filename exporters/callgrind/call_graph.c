#include "exporters/callgrind/call_graph.h"

/* A frame, as the graph shows it. */
struct graph_frame {
    u32 function;
    text_id file;
    u32 line, first_line;
};

struct function_state {
    u32 depth; /* how often it is on the stack that is being visited */
    bool is_called;
};

/* The sums over one stack of the path and all that it calls. Its costs are kept apart. */
struct level {
    bool has_rows;
    u64 calls;
};

struct builder {
    struct call_graph *graph;
    const struct selection *selection;
    const struct profile *profile;
    u32 *column_of; /* by event */
    u32 *first_row; /* by stack */
    u32 *next_row;  /* by row: another with the same stack, or NO_ID */
    u32 *outermost; /* by stack: its first location */

    VEC(struct graph_frame) frames;
    u32 *first_frame; /* by location, with one more for the end */
    struct function_state *functions;

    VEC(struct level) path;
    VEC(u64) path_costs; /* for each level, a value for each column */
};

static void choose_columns(struct builder *self)
{
    const struct profile *profile = self->profile;
    struct call_graph *graph = self->graph;
    bool *has_rows = NEW_ARRAY(bool, profile->events.count);
    vec_foreach (row, &profile->rows)
        has_rows[row->key.event] = true;
    vec_push(&graph->columns, {.event = self->selection->first_event, .is_chosen = true});
    for (u32 i = 0; i < profile->events.count; i++) {
        graph->counts_calls |= has_rows[i] && profile->events.items[i].counts_calls;
        if (has_rows[i] && !self->selection->events[i]) {
            self->column_of[i] = graph->columns.count;
            vec_push(&graph->columns, {.event = i});
        }
    }
    free(has_rows);
}

static struct graph_frame show_frame(struct builder *self, u32 id)
{
    const struct profile *profile = self->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    struct graph_function key = {
        .name = function->name,
        .object = function->object == NO_ID ? EMPTY_TEXT
                                            : profile->objects.items[function->object].key.path,
        .file = frame->file,
    };
    return (struct graph_frame){.function = table_intern(&self->graph->functions, &key),
                                .file = frame->file,
                                .line = frame->line,
                                .first_line = frame->first_line};
}

/* The format has no call without a count, so among true counts an inlined function has no place. */
static void show_locations(struct builder *self)
{
    const struct profile *profile = self->profile;
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        const struct location *location = profile_location(profile, id);
        for (u32 i = 0; i < (self->graph->counts_calls ? 1 : location->frame_count); i++)
            vec_push(&self->frames, show_frame(self, location->frames[i]));
        const struct frame *innermost =
            &profile->frames.items[location->frames[location->frame_count - 1]];
        vec_last(&self->frames)->file = innermost->file;
        vec_last(&self->frames)->line = innermost->line;
        self->first_frame[id + 1] = self->frames.count;
    }
}

static const struct graph_frame *first_frame(const struct builder *self, u32 location)
{
    return &self->frames.items[self->first_frame[location]];
}

static const struct graph_frame *last_frame(const struct builder *self, u32 location)
{
    return &self->frames.items[self->first_frame[location + 1] - 1];
}

static void index_stacks(struct builder *self)
{
    const struct profile *profile = self->profile;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    for (u32 i = 1; i < profile->stacks.nodes.count; i++) {
        self->first_row[i] = NO_ID;
        self->outermost[i] =
            stacks[i].parent == TREE_ROOT ? stacks[i].value : self->outermost[stacks[i].parent];
    }
    for (u32 i = 0; i < profile->rows.count; i++) {
        self->next_row[i] = self->first_row[profile->rows.items[i].key.stack];
        self->first_row[profile->rows.items[i].key.stack] = i;
    }
}

static void add_to(u64 *sum, u64 more)
{
    *sum = add_saturating(*sum, more);
}

/* `callee` is NULL for the line's own cost. */
static u32 add_line(struct call_graph *graph, const struct graph_frame *frame,
                    const struct graph_frame *callee)
{
    u32 id = table_intern(&graph->lines,
                          &(struct line_cost_key){.function = frame->function,
                                                  .file = frame->file,
                                                  .line = frame->line,
                                                  .callee = callee ? callee->function : NO_ID});
    while (graph->costs.count < graph->lines.count * graph->columns.count)
        vec_push(&graph->costs, 0);
    if (callee)
        graph->lines.items[id].callee_line =
            MAX(graph->lines.items[id].callee_line, callee->first_line);
    return id;
}

static u64 cost_of(const struct builder *self, const struct row *row)
{
    bool by_samples =
        self->selection->by_samples && self->profile->events.items[row->key.event].counts_samples;
    return by_samples ? row->weight.samples : row->weight.period;
}

/* What a row adds to the count of the call that its stack ends in or, for samples, of each call. */
static u64 calls_of(const struct builder *self, const struct row *row)
{
    if (self->graph->counts_calls)
        return self->profile->events.items[row->key.event].counts_calls ? row->weight.period : 0;
    const struct event *event = selection_event(self->selection);
    return !selection_has(self->selection, &row->key) ? 0
           : event->counts_samples                    ? row->weight.samples
                                                      : row->weight.period;
}

static u64 *innermost_costs(const struct builder *self)
{
    return self->path_costs.items + self->path_costs.count - self->graph->columns.count;
}

static void enter_stack(struct builder *self, u32 stack)
{
    vec_push(&self->path, {0});
    for (size_t i = 0; i < self->graph->columns.count; i++)
        vec_push(&self->path_costs, 0);
    u32 location = self->profile->stacks.nodes.items[stack].value;
    for (u32 i = self->first_frame[location]; i < self->first_frame[location + 1]; i++)
        self->functions[self->frames.items[i].function].depth++;
}

static void add_own_rows(struct builder *self, u32 stack)
{
    if (self->first_row[stack] == NO_ID)
        return;
    struct call_graph *graph = self->graph;
    struct level *level = vec_last(&self->path);
    u32 line =
        add_line(graph, last_frame(self, self->profile->stacks.nodes.items[stack].value), NULL);
    level->has_rows = true;
    for (u32 i = self->first_row[stack]; i != NO_ID; i = self->next_row[i]) {
        const struct row *row = &self->profile->rows.items[i];
        u32 column = self->column_of[row->key.event];
        add_to(&call_graph_costs(graph, line)[column], cost_of(self, row));
        add_to(&innermost_costs(self)[column], cost_of(self, row));
        add_to(&graph->columns.items[column].total, cost_of(self, row));
        add_to(&level->calls, calls_of(self, row));
    }
}

/* Adds the innermost level of the path as a call. */
static void add_call(struct builder *self, const struct graph_frame *caller,
                     const struct graph_frame *callee)
{
    struct call_graph *graph = self->graph;
    struct function_state *state = &self->functions[callee->function];
    u32 line = add_line(graph, caller, callee);
    add_to(&graph->lines.items[line].calls, vec_last(&self->path)->calls);
    for (size_t i = 0; !state->depth && i < graph->columns.count; i++)
        add_to(&call_graph_costs(graph, line)[i], innermost_costs(self)[i]);
    state->is_called = true;
}

static void leave_stack(struct builder *self, u32 stack)
{
    const struct tree_node *stacks = self->profile->stacks.nodes.items;
    struct tree_node node = stacks[stack];
    add_own_rows(self, stack);
    struct level level = *vec_last(&self->path);
    for (u32 i = self->first_frame[node.value + 1]; i-- > self->first_frame[node.value];) {
        const struct graph_frame *frame = &self->frames.items[i];
        self->functions[frame->function].depth--;
        if (level.has_rows && i > self->first_frame[node.value])
            add_call(self, frame - 1, frame);
        else if (level.has_rows && node.parent != TREE_ROOT)
            add_call(self, last_frame(self, stacks[node.parent].value), frame);
    }

    const u64 *costs = innermost_costs(self);
    self->path.count--;
    self->path_costs.count -= self->graph->columns.count;
    if (node.parent == TREE_ROOT)
        return;
    vec_last(&self->path)->has_rows |= level.has_rows;
    if (!self->graph->counts_calls)
        add_to(&vec_last(&self->path)->calls, level.calls);
    for (size_t i = 0; i < self->graph->columns.count; i++)
        add_to(&innermost_costs(self)[i], costs[i]);
}

static void add_stacks(struct builder *self)
{
    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, &self->profile->stacks, NULL);
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (walk.leaving)
            leave_stack(self, walk.node);
        else
            enter_stack(self, walk.node);
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
}

/* The roots of --root belong to rows, and not to stacks. */
static void add_roots(struct builder *self)
{
    const struct profile *profile = self->profile;
    struct call_graph *graph = self->graph;
    struct graph_function key = {.name = NO_ID, .object = EMPTY_TEXT, .file = EMPTY_TEXT};
    struct graph_frame own_root = {.function = table_intern(&graph->functions, &key),
                                   .file = EMPTY_TEXT};
    vec_foreach (row, &profile->rows) {
        const struct graph_frame *callee = first_frame(self, self->outermost[row->key.stack]);
        u32 root = profile_root(profile, row->key.context);
        if (root == NO_ID && !self->functions[callee->function].is_called)
            continue;
        u32 line = add_line(graph, root == NO_ID ? &own_root : first_frame(self, root), callee);
        add_to(&call_graph_costs(graph, line)[self->column_of[row->key.event]], cost_of(self, row));
        if (!graph->counts_calls || profile->stacks.nodes.items[row->key.stack].parent == TREE_ROOT)
            add_to(&graph->lines.items[line].calls, calls_of(self, row));
    }
}

void call_graph_init(struct call_graph *graph, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *graph = (struct call_graph){0};
    struct builder self = {
        .graph = graph,
        .selection = selection,
        .profile = profile,
        .column_of = NEW_ARRAY(u32, profile->events.count),
        .first_row = NEW_ARRAY(u32, profile->stacks.nodes.count),
        .next_row = NEW_ARRAY(u32, profile->rows.count),
        .outermost = NEW_ARRAY(u32, profile->stacks.nodes.count),
        .first_frame = NEW_ARRAY(u32, profile_location_count(profile) + 1),
    };
    choose_columns(&self);
    show_locations(&self);
    self.functions = NEW_ARRAY(struct function_state, graph->functions.count);
    index_stacks(&self);
    add_stacks(&self);
    add_roots(&self);

    free(self.column_of);
    free(self.first_row);
    free(self.next_row);
    free(self.outermost);
    free(self.first_frame);
    free(self.functions);
    vec_deinit(&self.frames);
    vec_deinit(&self.path);
    vec_deinit(&self.path_costs);
}

void call_graph_deinit(struct call_graph *graph)
{
    vec_deinit(&graph->columns);
    table_deinit(&graph->functions);
    table_deinit(&graph->lines);
    vec_deinit(&graph->costs);
}
