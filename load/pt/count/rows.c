#include "load/pt/count/rows.h"

#define BUILDER_LIMIT 16
#define ROUND_SIZE 50000 /* the stacks and rows that each builder makes in one round */

struct row_job {
    _Alignas(CACHE_LINE_SIZE) struct row_builder builder;
    struct profile *profile;
    struct row_places places;
};

static void build(void *argument)
{
    row_builder_run(&((struct row_job *)argument)->builder, ROUND_SIZE);
}

static void move(void *argument)
{
    struct row_job *job = argument;
    row_builder_move(&job->builder, job->profile, job->places);
}

/* Returns false if nothing is left to visit. */
static bool share_visits(struct row_job *jobs, size_t count)
{
    for (struct row_job *idle = jobs; idle < jobs + count; idle++) {
        struct row_builder *busiest = &jobs->builder;
        for (size_t i = 1; i < count; i++)
            busiest =
                jobs[i].builder.visits.count > busiest->visits.count ? &jobs[i].builder : busiest;
        if (!busiest->visits.count)
            return false;
        if (!idle->builder.visits.count)
            row_builder_take_half(&idle->builder, busiest);
    }
    return true;
}

static void run_round(struct row_job *jobs, size_t count, struct profile *profile,
                      struct pool *pool)
{
    pool_run_each(pool, build, jobs, count);
    size_t first_new = profile->stacks.nodes.count;
    for (struct row_job *job = jobs; job < jobs + count; job++) {
        job->places = (struct row_places){.first_new = first_new,
                                          .first_stack = profile->stacks.nodes.count,
                                          .first_row = profile->rows.count,
                                          .first_compact_row = profile->compact.list.count};
        vec_reserve(&profile->compact.list, job->builder.compact_rows.count);
        profile->compact.list.count += job->builder.compact_rows.count;
        prefix_tree_append_unset(&profile->stacks, job->builder.stacks.count);
        table_append_unset(&profile->rows, job->builder.rows.count);
    }
    pool_run_each(pool, move, jobs, count);
}

/* A large list that grows repeatedly leaves as much freed memory behind as it uses. */
static void prepare_lists(struct profile *profile, const struct row_source *source)
{
    size_t room = 2 * source->tree->entry_count;
    vec_reserve(&profile->stacks.nodes, room);
    if (!source->to->has_compact_rows) {
        vec_reserve(&profile->rows, room);
        return;
    }
    struct compact_rows *compact = &profile->compact;
    vec_reserve(&compact->list, room);
    _Static_assert(TRACE_EVENTS <= COMPACT_EVENT_LIMIT, "each event needs a column");
    for (size_t i = 0; i < source->tree->events.count; i++) {
        enum trace_event event = source->tree->events.items[i];
        if (source->to->wanted[event])
            compact->events[compact->event_count++] = source->to->events[event];
    }
}

void add_trace_rows(struct profile *profile, const struct trace_tree *tree,
                    const struct leaves *leaves, const struct trace_translation *to,
                    struct pool *pool)
{
    prefix_tree_index_appended(&profile->stacks);
    struct row_source source = {profile, tree, leaves, to, profile->stacks.nodes.count};
    prepare_lists(profile, &source);

    struct row_job jobs[BUILDER_LIMIT];
    size_t count = MIN(pool_threads(pool), BUILDER_LIMIT);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (struct row_job){.builder.source = &source, .profile = profile};
    for (row_builder_plan_root(&jobs->builder); share_visits(jobs, count);)
        run_round(jobs, count, profile, pool);
    for (size_t i = 0; i < count; i++)
        row_builder_deinit(&jobs[i].builder);
}
