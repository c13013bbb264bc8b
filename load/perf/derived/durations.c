#include "load/perf/derived/durations.h"

/* Calls that are nested deeper than this have lost their exits, so all are given up. */
#define NESTING_LIMIT 65536

/* An exit looks this far up for the entry of its lock. */
#define LOCK_SEARCH_LIMIT 16

/* The label `duration` keeps three digits, which bounds the number of its values. */
#define LARGEST_MANTISSA 999

struct open_call {
    u64 time;
    sample_ref sample;
    u64 lock;
    u64 nested_time;
};

struct open_calls {
    struct open_calls_key {
        i32 thread;
        u32 entry;
    } key;
    u32 losses; /* that there had been when it was last used */
    VEC(struct open_call) stack;
};

void durations_init(struct durations *self, const struct event_role *roles, size_t event_count,
                    struct derived_rows *rows, bool keeps_each_duration)
{
    *self = (struct durations){.roles = roles,
                               .rows = rows,
                               .keeps_each_duration = keeps_each_duration,
                               .totals = NEW_ARRAY(struct duration_totals, event_count)};
}

void durations_deinit(struct durations *self)
{
    vec_foreach (calls, &self->open)
        vec_deinit(&calls->stack);
    table_deinit(&self->open);
    free(self->totals);
}

static void give_up_from(struct durations *self, struct open_calls *calls, size_t depth)
{
    self->totals[calls->key.entry].unpaired_entries += calls->stack.count - depth;
    calls->stack.count = depth;
}

static u64 round_duration(u64 duration)
{
    u64 step = 1;
    while (duration / step > LARGEST_MANTISSA)
        step *= 10;
    return add_saturating(duration, step / 2) / step * step;
}

static void enter(struct durations *self, struct open_calls *calls,
                  const struct thread_record *record)
{
    const struct event_role *role = &self->roles[record->event];
    /* A mutex reports contention again as it changes from spinning to sleeping. */
    if (role->value && calls->stack.count && vec_last(&calls->stack)->lock == record->value)
        return;
    if (!role->nests || calls->stack.count == NESTING_LIMIT)
        give_up_from(self, calls, 0);
    vec_push(&calls->stack,
             {.time = record->stamp.time, .sample = record->sample, .lock = record->value});
}

/* The depth of the call that an exit ends, counting from 1; or 0. */
static size_t find_entry(const struct durations *self, const struct open_calls *calls,
                         const struct thread_record *exit)
{
    if (!self->roles[exit->event].value || !self->roles[calls->key.entry].value)
        return calls->stack.count;
    for (size_t depth = calls->stack.count; depth && calls->stack.count - depth < LOCK_SEARCH_LIMIT;
         depth--) {
        if (calls->stack.items[depth - 1].lock == exit->value)
            return depth;
    }
    return 0;
}

static void leave(struct durations *self, struct open_calls *calls,
                  const struct thread_record *record)
{
    struct duration_totals *totals = &self->totals[calls->key.entry];
    size_t depth = find_entry(self, calls, record);
    if (!depth) {
        totals->unpaired_exits++;
        return;
    }
    give_up_from(self, calls, depth);
    struct open_call call = calls->stack.items[--calls->stack.count];
    u64 duration = MAX(record->stamp.time, call.time) - call.time;
    if (calls->stack.count)
        vec_last(&calls->stack)->nested_time += duration;

    struct derived_interval own = {call.time, duration - MIN(call.nested_time, duration),
                                   .samples = 1};
    weight_add(&totals->recorded, (struct weight){1, own.length});
    struct derived_key key = {.stack = call.sample,
                              .labels = call.sample,
                              .other = record->sample,
                              .duration = self->keeps_each_duration ? round_duration(duration) : 0,
                              .entry = calls->key.entry};
    if (self->roles[key.entry].kind == THREAD_ENTRY)
        derived_rows_add_whole(self->rows, &key, own);
    derived_rows_add_call(self->rows,
                          (struct derived_call){key, call.time, duration, record->stamp.position});
}

void durations_add(struct durations *self, const struct thread_record *record)
{
    if (record->kind == THREAD_RECORDS_LOST) {
        self->losses++;
        self->lost_until = MAX(self->lost_until, record->value);
    }
    if (!is_entry_or_return(record->kind))
        return;

    /* Each CPU has an idle task, and all of them have the id 0. */
    struct open_calls_key key = {record->tid > 0 ? record->tid : -1 - MAX(record->cpu, 0),
                                 self->roles[record->event].entry};
    struct open_calls *calls = table_entry(&self->open, &key);
    if (calls->losses != self->losses) /* an exit and another entry may both be missing */
        give_up_from(self, calls, 0);
    calls->losses = self->losses;

    if (record->kind == THREAD_RETURN)
        leave(self, calls, record);
    else if (record->stamp.time >= self->lost_until)
        enter(self, calls, record);
    else
        self->totals[key.entry].unpaired_entries++;
}

void durations_finish(struct durations *self)
{
    vec_foreach (calls, &self->open)
        give_up_from(self, calls, 0);
}
