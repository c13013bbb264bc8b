#include "load/perf/stacks/frame_union.h"

struct member {
    const struct frame_union *all;
    const struct raw_frames *raw_frames;
    bool keeps_bare_addresses;
    u32 *ids;
};

static struct raw_frame_key key_of(const struct member *self, u32 raw_frame)
{
    struct raw_frame_key key = *raw_frame_key(self->raw_frames, raw_frame);
    bool is_bare_address = key.role == RAW_FRAME_UNMAPPED ||
                           (key.role < RAW_FRAME_UNMAPPED && key.object->kind == OBJECT_GUEST);
    if (is_bare_address && !self->keeps_bare_addresses)
        key.offset = 0;
    return key;
}

static void find_known_frames(void *argument)
{
    struct member *self = argument;
    for (u32 i = 0; i < self->raw_frames->table.count; i++) {
        struct raw_frame_key key = key_of(self, i);
        self->ids[i] = table_find(&self->all->frames, &key);
    }
}

static void add_new_frames(struct frame_union *all, const struct member *member)
{
    for (u32 i = 0; i < member->raw_frames->table.count; i++) {
        if (member->ids[i] == NO_ID) {
            struct raw_frame_key key = key_of(member, i);
            member->ids[i] = table_intern(&all->frames, &key);
        }
    }
}

/*
 * Only one thread can add frames, but any number can look them up. The aggregators have most of
 * their frames in common, so they are taken in ever larger groups, which have ever fewer to add.
 */
void frame_union_init(struct frame_union *all, const aggregator_list *aggregators,
                      bool keeps_bare_addresses, struct pool *pool)
{
    size_t count = aggregators->count, most_frames = 0;
    *all = (struct frame_union){.ids = NEW_ARRAY(u32 *, count), .aggregator_count = count};
    struct member *members = NEW_ARRAY(struct member, count);
    for (size_t i = 0; i < count; i++) {
        const struct raw_frames *raw_frames = &aggregators->items[i]->builder.raw_frames;
        all->ids[i] = mem_alloc(raw_frames->table.count, sizeof(u32));
        members[i] = (struct member){.all = all,
                                     .raw_frames = raw_frames,
                                     .keeps_bare_addresses = keeps_bare_addresses,
                                     .ids = all->ids[i]};
        most_frames = MAX(most_frames, raw_frames->table.count);
    }
    table_reserve(&all->frames, most_frames);
    for (size_t first = 0, end; first < count; first = end) {
        end = MIN(3 * first + 1, count);
        pool_run_each(pool, find_known_frames, members + first, end - first);
        for (size_t i = first; i < end; i++)
            add_new_frames(all, &members[i]);
    }
    free(members);
}

void frame_union_deinit(struct frame_union *all)
{
    for (size_t i = 0; i < all->aggregator_count; i++)
        free(all->ids[i]);
    free(all->ids);
    table_deinit(&all->frames);
}
