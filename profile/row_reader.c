#include "profile/row_reader.h"

/* Whether a period is 0 cannot be predicted, so each row is written, and then kept or not. */
static size_t expand_column(const struct profile *profile, struct row_range range, size_t column,
                            struct row *into)
{
    u32 event = profile->compact.events[column];
    const struct compact_row *first = profile_compact_at(profile, range.first);
    struct row *row = into;
    for (const struct compact_row *at = first; at < first + (range.end - range.first); at++) {
        u64 period = at->periods[column];
        row->key = (struct row_key){.stack = at->stack, .context = at->context, .event = event};
        row->weight = profile_compact_weight(profile, event, period);
        row += period != 0;
    }
    return row - into;
}

bool row_reader_next(struct row_reader *self)
{
    const struct profile *profile = self->profile;
    if (self->left.first == self->left.end)
        return false;
    if (self->left.first < profile->rows.count) {
        struct row_range range =
            row_range_take(&self->left, profile->rows.count - self->left.first);
        self->items = profile->rows.items + range.first;
        self->count = range.end - range.first;
        return true;
    }

    size_t columns[COMPACT_EVENT_LIMIT], column_count = 0;
    for (size_t i = 0; i < profile->compact.event_count; i++) {
        if (!self->events || self->events[profile->compact.events[i]])
            columns[column_count++] = i;
    }
    if (!column_count)
        return false;
    struct row_range range = row_range_take(&self->left, EXPANDED_ROW_LIMIT / column_count);
    self->items = self->expanded;
    self->count = 0;
    for (size_t i = 0; i < column_count; i++)
        self->count += expand_column(profile, range, columns[i], self->expanded + self->count);
    return true;
}
