/*
 * Reads all of a profile's rows, including those that its compact rows stand for.
 *
 * Each stored row has a position: the ordinary ones come first, and then the compact ones. The rows
 * at one position have the same stack and context. Nothing here fails or needs to be freed.
 */
#pragma once

#include "profile/profile.h"

#define EXPANDED_ROW_LIMIT 192

struct row_range {
    size_t first, end; /* positions */
};

static inline struct row_range profile_all_rows(const struct profile *profile)
{
    return (struct row_range){0, profile->rows.count + profile->compact.list.count};
}

static inline struct row_range profile_compact_rows(const struct profile *profile)
{
    return (struct row_range){profile->rows.count, profile_all_rows(profile).end};
}

/* Returns NULL if the position is that of an ordinary row. */
static inline const struct compact_row *profile_compact_at(const struct profile *profile,
                                                           size_t position)
{
    size_t ordinary = profile->rows.count;
    return position < ordinary ? NULL : &profile->compact.list.items[position - ordinary];
}

static inline u32 profile_stack_at(const struct profile *profile, size_t position)
{
    const struct compact_row *compact = profile_compact_at(profile, position);
    return compact ? compact->stack : profile->rows.items[position].key.stack;
}

static inline u32 profile_context_at(const struct profile *profile, size_t position)
{
    const struct compact_row *compact = profile_compact_at(profile, position);
    return compact ? compact->context : profile->rows.items[position].key.context;
}

static inline void profile_prefetch_row(const struct profile *profile, size_t position)
{
    const void *compact = profile_compact_at(profile, position);
    __builtin_prefetch(compact ? compact : &profile->rows.items[position]);
}

/* The weight that a period of a compact row stands for. */
static inline struct weight profile_compact_weight(const struct profile *profile, u32 event,
                                                   u64 period)
{
    return (struct weight){.samples = profile->events.items[event].counts_samples * period,
                           .period = period};
}

/* Removes up to `limit` positions from the start of a range, and returns them. */
static inline struct row_range row_range_take(struct row_range *range, size_t limit)
{
    size_t first = range->first;
    range->first = MIN(first + limit, range->end);
    return (struct row_range){first, range->first};
}

struct row_reader {
    const struct row *items; /* the current group of rows */
    size_t count;

    const struct profile *profile;
    struct row_range left;
    const bool *events;
    struct row expanded[EXPANDED_ROW_LIMIT];
};

/* Moves to the next group of rows, which may include unwanted events. Returns false at the end. */
bool row_reader_next(struct row_reader *reader);

/*
 * Loops over the rows in a range. `wanted` says by event which ones are wanted, or is NULL for all.
 * `break` must not be used in the loop.
 */
#define profile_foreach_row_in(row, of, range, wanted)                                     \
    for (struct row_reader reader_ = {.profile = (of), .left = (range), .events = wanted}; \
         row_reader_next(&reader_);)                                                       \
        vec_foreach (row, &reader_)                                                        \
            if (reader_.events && !reader_.events[row->key.event])                         \
                continue;                                                                  \
            else

#define profile_foreach_row(row, of, wanted) \
    profile_foreach_row_in (row, of, profile_all_rows(of), wanted)
