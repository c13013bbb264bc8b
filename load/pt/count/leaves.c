#include "load/pt/count/leaves.h"

void leaves_init(struct leaves *self, const struct code_ids *ids, const u32 *locations,
                 struct trace_event_list events)
{
    *self = (struct leaves){NEW_ARRAY(struct located_code, ids->list.count), .events = events};
    for (u32 id = 0; id < ids->list.count; id++) {
        const struct code_entry *entry = &ids->list.items[id];
        size_t count, first_run = self->runs.count;
        const u32 *raw_frames = code_id_raw_frames(ids, id, &count);
        for (size_t i = 0; i < count; i++) {
            if (!i || locations[raw_frames[i]] != vec_last(&self->runs)->location)
                vec_push(&self->runs, {.location = locations[raw_frames[i]]});
            vec_last(&self->runs)->end = i + 1;
        }
        /* A sample of a thinned timeline can have calls although its code was never called. */
        u32 called = entry->entry_raw_frame ? entry->entry_raw_frame - 1 : entry->key.raw_frame;
        self->codes[id] = (struct located_code){first_run, self->runs.count - first_run,
                                                locations[called], entry->instructions != 0};
    }
}

void leaves_deinit(struct leaves *self)
{
    free(self->codes);
    vec_deinit(&self->runs);
}

/* Each share is the difference of two running totals, so rounding loses nothing of the sum. */
static void divide_evenly(const struct leaf_run *runs, size_t count, enum trace_event event,
                          u64 value, struct leaf *into)
{
    u32 instructions = runs[count - 1].end, remainder = value % instructions;
    u64 each = value / instructions, before = 0;
    for (size_t i = 0; i < count; i++) {
        u64 so_far = each * runs[i].end + (remainder ? remainder * runs[i].end / instructions : 0);
        into[i].counts.of[event] = so_far - before;
        before = so_far;
    }
}

size_t leaves_divide(const struct leaves *self, u32 code_id, const struct trace_counts *counts,
                     struct leaf into[LEAF_LIMIT])
{
    const struct located_code *code = &self->codes[code_id];
    const struct leaf_run *runs = &self->runs.items[code->first_run];
    size_t count = !code->is_block || counts->of[TRACE_INSTRUCTIONS] ? code->run_count : 0;
    for (size_t i = 0; i < count; i++)
        into[i] = (struct leaf){.location = runs[i].location};
    for (size_t i = 0; count && i < self->events.count; i++) {
        enum trace_event event = self->events.items[i];
        if (event == TRACE_CALLS)
            continue;
        if (count == 1 || event == TRACE_BRANCHES)
            into[count - 1].counts.of[event] = counts->of[event];
        else
            divide_evenly(runs, count, event, counts->of[event], into);
    }
    if (counts->of[TRACE_CALLS])
        into[count++] =
            (struct leaf){code->entry, .counts.of[TRACE_CALLS] = counts->of[TRACE_CALLS]};
    return count;
}

void leaves_draw_one(struct leaf *leaves, size_t count, u32 random)
{
    static const enum trace_event shared[] = {TRACE_INSTRUCTIONS, TRACE_TIME, TRACE_CYCLES};
    struct trace_counts total = {0};
    for (size_t i = 0; i < count; i++)
        trace_counts_add(&total, &leaves[i].counts);
    if (!total.of[TRACE_INSTRUCTIONS])
        return;
    const struct leaf *drawn = leaves;
    for (u64 left = (u64)(random * 0x1p-32 * (double)total.of[TRACE_INSTRUCTIONS]);
         left >= drawn->counts.of[TRACE_INSTRUCTIONS]; drawn++)
        left -= drawn->counts.of[TRACE_INSTRUCTIONS];
    for (struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
            leaf->counts.of[shared[i]] = leaf == drawn ? total.of[shared[i]] : 0;
    }
}
