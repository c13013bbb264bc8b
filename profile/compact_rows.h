/*
 * With source lines, a trace has tens of millions of rows. Nearly all have a small weight, and most
 * stacks have a row in each of the trace's events. A compact row holds all of one stack's small
 * weights in one context, in a fifth of the memory. A weight that is too large for it is in an
 * ordinary row, so each weight is still in exactly one place.
 *
 * A profile has compact rows only if its command asks for them, and then has only one input, whose
 * stacks no transform changes. Code that such a command runs must read the rows through
 * profile/row_reader.h.
 */
#pragma once

#include "base/containers/vec.h"

#define COMPACT_EVENT_LIMIT 6
#define COMPACT_PERIOD_LIMIT UINT16_MAX

struct compact_row {
    u32 stack, context;
    u16 periods[COMPACT_EVENT_LIMIT]; /* by index in `events`; 0 stands for no row */
};

/* If an event counts samples, each of its rows here has as many samples as its period. */
struct compact_rows {
    VEC(struct compact_row) list;
    u32 events[COMPACT_EVENT_LIMIT];
    size_t event_count;
};

/* Whether an exporter should spend some time to save memory. */
static inline bool compact_rows_are_many(const struct compact_rows *rows)
{
    return rows->list.count > 2000000;
}
