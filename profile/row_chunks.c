#include "profile/row_chunks.h"

#define ROWS_PER_CHUNK 65536

struct compact_sum {
    struct compact_sum_key {
        u32 group, context;
    } key;
    u32 stack;
    u32 periods[COMPACT_EVENT_LIMIT];
};

_Static_assert((u64)ROWS_PER_CHUNK *COMPACT_PERIOD_LIMIT <= UINT32_MAX, "a chunk's sums must fit");

bool row_chunk_cut(struct row_chunk *self, const struct profile *profile, struct row_range *left)
{
    size_t ordinary = profile->rows.count - MIN(left->first, profile->rows.count);
    self->profile = profile;
    self->range = row_range_take(left, ordinary ? MIN(ordinary, ROWS_PER_CHUNK) : ROWS_PER_CHUNK);
    return self->range.first < self->range.end;
}

static void add_sum(struct row_chunk *self, const struct compact_sum *sum)
{
    const struct compact_rows *compact = &self->profile->compact;
    vec_reserve(&self->sums, compact->event_count);
    for (size_t i = 0; i < compact->event_count; i++) {
        struct row *row = &self->sums.items[self->sums.count];
        row->key = (struct row_key){sum->stack, sum->key.context, compact->events[i]};
        row->weight = profile_compact_weight(self->profile, compact->events[i], sum->periods[i]);
        self->sums.count += sum->periods[i] != 0;
    }
}

void row_chunk_read(struct row_chunk *self, const u32 *group_of)
{
    size_t count = self->range.end - self->range.first;
    const struct compact_row *rows = profile_compact_at(self->profile, self->range.first);
    if (!rows) {
        self->first = self->profile->rows.items + self->range.first;
        self->end = self->first + count;
        return;
    }

    TABLE(struct compact_sum) sums = {0};
    for (const struct compact_row *row = rows; row < rows + count; row++) {
        struct compact_sum_key key = {group_of ? group_of[row->stack] : row->stack, row->context};
        struct compact_sum *sum = table_entry(&sums, &key);
        sum->stack = row->stack;
        for (size_t i = 0; i < COMPACT_EVENT_LIMIT; i++)
            sum->periods[i] += row->periods[i];
    }
    self->sums.count = 0;
    vec_foreach (sum, &sums)
        add_sum(self, sum);
    table_deinit(&sums);
    self->first = self->sums.items;
    self->end = self->first + self->sums.count;
}

void row_chunk_deinit(struct row_chunk *self)
{
    vec_deinit(&self->sums);
}
