#include "load/perf/stacks/frame_union.h"

struct member {
    const struct frame_union *all;
    const struct raw_frames *raw_frames;
    frame_ids *ids;
    size_t first_new;
};

void frame_union_deinit(struct frame_union *all)
{
    vec_foreach (ids, &all->ids)
        vec_deinit(ids);
    vec_deinit(&all->ids);
    table_deinit(&all->frames);
}

static void find_known_frames(void *argument)
{
    struct member *self = argument;
    size_t count = self->raw_frames->table.count;
    vec_reserve(self->ids, count - self->first_new);
    self->ids->count = count;
    for (size_t i = self->first_new; i < count; i++)
        self->ids->items[i] = table_find(&self->all->frames, raw_frame_key(self->raw_frames, i));
}

static void add_unknown_frames(struct frame_union *all, const struct member *member)
{
    u32 *ids = member->ids->items;
    for (size_t i = member->first_new; i < member->ids->count; i++) {
        if (ids[i] == NO_ID)
            ids[i] = table_intern(&all->frames, raw_frame_key(member->raw_frames, i));
    }
}

/*
 * Only one thread can add frames, but any number can look them up. The aggregators have most of
 * their frames in common, so they are taken in ever larger groups, which have ever fewer to add.
 */
void frame_union_update(struct frame_union *all, const aggregator_list *aggregators,
                        struct pool *pool)
{
    size_t count = aggregators->count;
    while (all->ids.count < count)
        vec_push(&all->ids, {0});
    struct member *members = NEW_ARRAY(struct member, count);
    for (size_t i = 0; i < count; i++)
        members[i] = (struct member){.all = all,
                                     .raw_frames = &aggregators->items[i]->builder.raw_frames,
                                     .ids = &all->ids.items[i],
                                     .first_new = all->ids.items[i].count};
    if (count && !all->frames.count)
        table_reserve(&all->frames, members->raw_frames->table.count);
    for (size_t first = 0, end; first < count; first = end) {
        end = MIN(3 * first + 1, count);
        pool_run_each(pool, find_known_frames, members + first, end - first);
        for (size_t i = first; i < end; i++)
            add_unknown_frames(all, &members[i]);
    }
    free(members);
}
