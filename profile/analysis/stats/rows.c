#include "profile/analysis/stats/rows.h"

/* Stacks that follow each other in order mostly differ in no more frames than this. */
#define PREFETCHED_FRAMES 8

/* Each thread has a state for every group of frames, so more of them would gain little. */
#define PIECE_LIMIT 8
#define LEAST_PIECE_SIZE 50000 /* rows */

/* A counting sort, in which each stack's rows come after those of its descendants. */
static u32 *sort_by_stack(const struct profile *profile)
{
    const struct tree_node *stacks = profile->stacks.nodes.items;
    size_t stack_count = profile->stacks.nodes.count;

    /* A stack's slot is first the number of rows in its subtree, and then its next free place. */
    u32 *slots = NEW_ARRAY(u32, stack_count);
    vec_foreach (row, &profile->rows)
        slots[row->key.stack]++;
    for (size_t stack = stack_count - 1; stack > TREE_ROOT; stack--)
        slots[stacks[stack].parent] += slots[stack];
    slots[TREE_ROOT] = 0;
    for (size_t stack = 1; stack < stack_count; stack++) {
        u32 size = slots[stack];
        slots[stack] = slots[stacks[stack].parent];
        slots[stacks[stack].parent] += size;
    }

    u32 *order = mem_alloc(profile->rows.count, sizeof *order);
    for (size_t i = 0; i < profile->rows.count; i++)
        order[slots[profile->rows.items[i].key.stack]++] = i;
    free(slots);
    return order;
}

/* Another counting sort, which keeps the order of stacks within each group. */
static void sort_by_rooted_group(struct stats_rows *self, const u32 *rooted_group_of)
{
    const struct profile *profile = self->profile;
    struct rooted_group *groups = self->rooted_groups.items;
    if (self->rooted_groups.count == 1) {
        groups->end = profile->rows.count;
        return;
    }
    vec_foreach (row, &profile->rows)
        groups[rooted_group_of[row->key.context]].end++;
    u32 first = 0;
    vec_foreach (group, &self->rooted_groups) {
        group->first = first;
        first += group->end;
        group->end = group->first;
    }
    u32 *order = mem_alloc(profile->rows.count, sizeof *order);
    for (const u32 *row = self->order; row < self->order + profile->rows.count; row++)
        order[groups[rooted_group_of[profile->rows.items[*row].key.context]].end++] = *row;
    free(self->order);
    self->order = order;
}

/* A location on the path from the root to the current stack. */
struct level {
    u32 stack;
    u32 first_frame, end_frame; /* in the groups' `location_frames` */
    u32 leaf_group;             /* of the innermost frame so far, or NO_ID */
    struct weight subtree;      /* of the rows met since it was entered */
};

struct group_state {
    u32 on_path; /* how many of its frames are on the path */
    bool is_met;
    struct cost cost;
};

struct walk {
    const struct stats_rows *rows;
    VEC(struct level) path;
    VEC(u32) to_enter;          /* stacks, innermost first */
    struct group_state *states; /* by frame group */
    VEC(u32) met;               /* frame groups */
};

static void walk_init(struct walk *self, const struct stats_rows *rows)
{
    *self = (struct walk){.rows = rows,
                          .states = NEW_ARRAY(struct group_state, rows->groups->frames.count)};
    vec_push(&self->path, {.stack = TREE_ROOT, .leaf_group = NO_ID});
}

static void walk_deinit(struct walk *self)
{
    vec_deinit(&self->path);
    vec_deinit(&self->to_enter);
    free(self->states);
    vec_deinit(&self->met);
}

static ALWAYS_INLINE void enter(struct walk *self, u32 stack, u32 location)
{
    const struct groups *groups = self->rows->groups;
    struct level level = {.stack = stack,
                          .first_frame = groups->first_frame[location],
                          .end_frame = groups->first_frame[location + 1],
                          .leaf_group = vec_last(&self->path)->leaf_group};
    for (u32 i = level.first_frame; i < level.end_frame; i++) {
        level.leaf_group = groups->location_frames.items[i].group;
        struct group_state *state = &self->states[level.leaf_group];
        state->on_path++;
        if (unlikely(!state->is_met)) {
            state->is_met = true;
            vec_push(&self->met, level.leaf_group);
        }
    }
    vec_push(&self->path, level);
}

static ALWAYS_INLINE void leave(struct walk *self)
{
    const struct grouped_frame *frames = self->rows->groups->location_frames.items;
    struct level *level = &self->path.items[--self->path.count];
    for (u32 i = level->first_frame; i < level->end_frame; i++) {
        struct group_state *state = &self->states[frames[i].group];
        if (!--state->on_path)
            weight_add(&state->cost.of[COST_TOTAL], level->subtree);
    }
    weight_add(&level[-1].subtree, level->subtree);
}

/* Ancestors have smaller ids, so of two different stacks, the greater is not above the other. */
static void move_to(struct walk *self, u32 stack)
{
    const struct tree_node *stacks = self->rows->profile->stacks.nodes.items;
    while (stack != vec_last(&self->path)->stack) {
        if (stack < vec_last(&self->path)->stack) {
            leave(self);
        } else {
            vec_push(&self->to_enter, stack);
            stack = stacks[stack].parent;
        }
    }
    while (self->to_enter.count) {
        stack = self->to_enter.items[--self->to_enter.count];
        enter(self, stack, stacks[stack].value);
    }
}

/*
 * Walks up the stacks of a group of rows in step, so that their cache misses overlap. It also asks
 * for the rows of the next group.
 */
static ALWAYS_INLINE void prefetch_group(const struct stats_rows *rows, size_t first)
{
    const struct profile *profile = rows->profile;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    size_t count = MIN(profile->rows.count - first, ROW_GROUP_SIZE);
    u32 stacks[ROW_GROUP_SIZE];
    for (size_t i = 0; i < count; i++) {
        stacks[i] = profile->rows.items[rows->order[first + i]].key.stack;
        __builtin_prefetch(&nodes[stacks[i]]);
        __builtin_prefetch(
            &profile->rows.items[rows->order[MIN(first + count + i, profile->rows.count - 1)]]);
    }
    for (int frame = 1; frame < PREFETCHED_FRAMES; frame++) {
        for (size_t i = 0; i < count; i++) {
            stacks[i] = stacks[i] == TREE_ROOT ? TREE_ROOT : nodes[stacks[i]].parent;
            __builtin_prefetch(&nodes[stacks[i]]);
        }
    }
}

/* Afterwards `met` lists the frame groups that have a cost. NULL stands for all events. */
static void walk_group(struct walk *self, const struct rooted_group *group, const bool *events)
{
    vec_foreach (met, &self->met)
        self->states[*met] = (struct group_state){0};
    self->met.count = 0;

    if (group->key.root != NO_ID)
        enter(self, TREE_ROOT, group->key.root);
    for (u32 i = group->first; i < group->end; i++) {
        const struct row *row = &self->rows->profile->rows.items[self->rows->order[i]];
        if (i % ROW_GROUP_SIZE == 0)
            prefetch_group(self->rows, i);
        if (events && !events[row->key.event])
            continue;
        move_to(self, row->key.stack);
        struct level *level = vec_last(&self->path);
        weight_add(&level->subtree, row->weight);
        if (level->leaf_group != NO_ID)
            weight_add(&self->states[level->leaf_group].cost.of[COST_SELF], row->weight);
    }
    while (self->path.count > 1)
        leave(self);
}

static ALWAYS_INLINE void prefetch_met(const struct walk *walk, u32 context_group)
{
    vec_foreach (met, &walk->met) {
        struct stats_row row = {.context_group = context_group, .frame_group = *met};
        table_prefetch(&walk->rows->list, &row, 0);
    }
}

static void add_row(struct stats_rows *self, const struct rooted_group *group, u32 frame_group)
{
    table_intern(&self->list, &(struct stats_row){.context_group = group->key.context_group,
                                                  .frame_group = frame_group});
}

/* With one group of contexts, it is quicker to give every group of frames a row than to walk. */
static void list_rows(struct stats_rows *self)
{
    const struct rooted_group *first = self->rooted_groups.items;
    bool has_several = false;
    vec_foreach (group, &self->rooted_groups)
        has_several |= group->key.context_group != first->key.context_group;
    if (!has_several) {
        for (u32 i = 0; self->rooted_groups.count && i < self->groups->frames.count; i++)
            add_row(self, first, i);
        return;
    }
    struct walk walk;
    walk_init(&walk, self);
    vec_foreach (group, &self->rooted_groups) {
        walk_group(&walk, group, NULL);
        prefetch_met(&walk, group->key.context_group);
        vec_foreach (met, &walk.met)
            add_row(self, group, *met);
    }
    walk_deinit(&walk);
}

void stats_rows_init(struct stats_rows *rows, const struct profile *profile,
                     const struct groups *groups, const u32 *context_group_of)
{
    *rows =
        (struct stats_rows){.profile = profile, .groups = groups, .order = sort_by_stack(profile)};
    u32 *rooted_group_of = NEW_ARRAY(u32, profile->contexts.count);
    for (u32 i = 0; i < profile->contexts.count; i++)
        rooted_group_of[i] = table_intern(
            &rows->rooted_groups, &(struct rooted_group_key){.context_group = context_group_of[i],
                                                             .root = profile_root(profile, i)});
    sort_by_rooted_group(rows, rooted_group_of);
    free(rooted_group_of);
    list_rows(rows);
}

void stats_rows_deinit(struct stats_rows *rows)
{
    table_deinit(&rows->list);
    table_deinit(&rows->rooted_groups);
    free(rows->order);
}

/* A part of `order`. Costs are sums over stacks, so any part can be walked by itself. */
struct piece {
    const struct stats_rows *rows;
    const bool *events;
    u32 first, end;
    struct cost *costs;    /* which all the pieces share */
    pthread_mutex_t *lock; /* guards `costs` */
};

static void add_met_costs(const struct piece *piece, const struct walk *walk, u32 context_group)
{
    prefetch_met(walk, context_group);
    pthread_mutex_lock(piece->lock);
    vec_foreach (met, &walk->met) {
        struct stats_row row = {.context_group = context_group, .frame_group = *met};
        struct cost *sum = &piece->costs[table_find(&piece->rows->list, &row)];
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            weight_add(&sum->of[kind], walk->states[*met].cost.of[kind]);
    }
    pthread_mutex_unlock(piece->lock);
}

static void walk_piece(void *argument)
{
    const struct piece *piece = argument;
    struct walk walk;
    walk_init(&walk, piece->rows);
    vec_foreach (group, &piece->rows->rooted_groups) {
        struct rooted_group part = {.key = group->key,
                                    .first = MAX(group->first, piece->first),
                                    .end = MIN(group->end, piece->end)};
        if (part.first < part.end) {
            walk_group(&walk, &part, piece->events);
            add_met_costs(piece, &walk, part.key.context_group);
        }
    }
    walk_deinit(&walk);
}

struct cost *stats_rows_costs(const struct stats_rows *rows, const bool *events, struct pool *pool)
{
    struct cost *costs = NEW_ARRAY(struct cost, rows->list.count);
    u64 row_count = rows->profile->rows.count;
    size_t count = MIN(row_count / LEAST_PIECE_SIZE + 1, PIECE_LIMIT);
    count = pool ? MIN(count, pool_threads(pool)) : 1;

    struct piece pieces[PIECE_LIMIT];
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct job_group jobs = {0};
    for (size_t i = 0; i < count; i++) {
        pieces[i] = (struct piece){.rows = rows,
                                   .events = events,
                                   .first = row_count * i / count,
                                   .end = row_count * (i + 1) / count,
                                   .costs = costs,
                                   .lock = &lock};
        if (count > 1)
            pool_submit(pool, &jobs, walk_piece, &pieces[i]);
        else
            walk_piece(&pieces[i]);
    }
    if (count > 1)
        pool_wait(pool, &jobs);
    pthread_mutex_destroy(&lock);
    return costs;
}
