#include "load/pt/timeslices.h"

#define STILL_RUNNING UINT64_MAX

struct cpu_timeslices {
    i32 cpu;
    struct timeslice_range range;
};

static int compare_switches(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct trace_switch *x = a, *y = b;
    int order = COMPARE(x->cpu, y->cpu);
    order = order ? order : COMPARE(x->time, y->time);
    return order ? order : COMPARE(x->position, y->position);
}

/* Any of the records of a switch may be missing, and those of an exiting thread have no tid. */
static void add_switch(struct timeslices *timeslices, size_t first,
                       const struct trace_switch *record)
{
    struct timeslice *last = timeslices->list.count > first ? vec_last(&timeslices->list) : NULL;
    bool is_open = last && last->until == STILL_RUNNING;
    bool is_same = is_open && (last->tid == record->tid || record->tid == UNKNOWN_TASK);
    if (record->kind == SWITCH_EXIT) {
        if (is_same)
            last->until = record->time;
    } else if (record->kind == SWITCH_OUT && !is_open) {
        vec_push(&timeslices->list,
                 {record->time, last ? last->until : 0, 0, record->pid, .tid = record->tid});
    } else if (record->kind == SWITCH_OUT) {
        last->until = record->time;
    } else if (!is_same) {
        if (is_open)
            last->until = record->time;
        vec_push(&timeslices->list,
                 {STILL_RUNNING, record->time, record->time, record->pid, .tid = record->tid});
    } else if (record->kind == SWITCH_IN) {
        last->switched_in_at = record->time;
    }
}

static int compare_by_thread(const void *a, const void *b, void *list)
{
    const struct timeslice *x = (struct timeslice *)list + *(const u32 *)a,
                           *y = (struct timeslice *)list + *(const u32 *)b;
    int order = COMPARE(x->tid, y->tid);
    order = order ? order : COMPARE(x->since, y->since);
    return order ? order : COMPARE(x, y);
}

static void link_by_thread(struct timeslices *timeslices)
{
    struct timeslice *list = timeslices->list.items;
    u32 *order = sorted_ids(timeslices->list.count, compare_by_thread, list);
    for (size_t i = 0; i < timeslices->list.count; i++) {
        /* Each CPU has its own idle thread, and they all have tid 0. */
        bool continues = i && list[order[i - 1]].tid == list[order[i]].tid && list[order[i]].tid;
        list[order[i]].previous = continues ? order[i - 1] : NO_ID;
    }
    free(order);
}

void timeslices_init(struct timeslices *timeslices, struct perf_trace *trace)
{
    *timeslices =
        (struct timeslices){.of_buffer = NEW_ARRAY(struct timeslice_range, trace->buffers.count)};
    TABLE(struct cpu_timeslices) cpus = {0};
    vec_sort(&trace->switches, compare_switches, NULL);
    vec_foreach (record, &trace->switches) {
        u32 cpu = table_find(&cpus, &record->cpu);
        u32 first = cpu == NO_ID ? timeslices->list.count : cpus.items[cpu].range.first;
        add_switch(timeslices, first, record);
        if (first == timeslices->list.count)
            continue;
        table_entry(&cpus, &record->cpu)->range =
            (struct timeslice_range){first, timeslices->list.count - 1};
        vec_last(&timeslices->list)->has_gap = true; /* cleared below if the CPU has a buffer */
    }

    for (size_t i = 0; i < trace->buffers.count; i++) {
        const struct trace_buffer *buffer = &trace->buffers.items[i];
        u32 cpu = table_find(&cpus, &buffer->key.cpu);
        if (cpu == NO_ID)
            vec_push(&timeslices->list,
                     {.until = STILL_RUNNING, .pid = UNKNOWN_TASK, .tid = buffer->tid});
        u32 own = timeslices->list.count - 1;
        timeslices->of_buffer[i] =
            cpu == NO_ID ? (struct timeslice_range){own, own} : cpus.items[cpu].range;
        for (u32 timeslice = timeslices->of_buffer[i].first;
             timeslice <= timeslices->of_buffer[i].last; timeslice++)
            timeslices->list.items[timeslice].has_gap = false;
    }
    link_by_thread(timeslices);
    table_deinit(&cpus);
}

void timeslices_deinit(struct timeslices *timeslices)
{
    vec_deinit(&timeslices->list);
    free(timeslices->of_buffer);
}

u32 timeslices_find(const struct timeslices *timeslices, u32 buffer, u64 time)
{
    struct timeslice_range range = timeslices->of_buffer[buffer];
    const struct timeslice *first = &timeslices->list.items[range.first];
    size_t ended = count_up_to(first, range.last - range.first, sizeof *first, time);
    bool is_just_ending = ended && first[ended - 1].until == time && time < first[ended].since;
    return range.first + ended - is_just_ending;
}

void timeslices_mark_gap(struct timeslices *timeslices, u32 buffer, u64 since, u64 until)
{
    struct timeslice *timeslice =
        &timeslices->list.items[timeslices_find(timeslices, buffer, since)];
    for (; timeslice <= &timeslices->list.items[timeslices->of_buffer[buffer].last] &&
           timeslice->since < until;
         timeslice++)
        timeslice->has_gap = true;
}

bool timeslices_have_gap_between(const struct timeslices *timeslices, u32 earlier, u32 later)
{
    const struct timeslice *list = timeslices->list.items;
    u32 timeslice = later;
    while (timeslice != earlier && timeslice != NO_ID && !list[timeslice].has_gap)
        timeslice = list[timeslice].previous;
    return timeslice != earlier && timeslice != NO_ID;
}

bool timeslices_share_buffers(const struct timeslices *timeslices, size_t buffers)
{
    for (const struct timeslice_range *range = timeslices->of_buffer; buffers--; range++) {
        for (u32 timeslice = range->first; timeslice < range->last; timeslice++) {
            if (timeslices->list.items[timeslice].tid != timeslices->list.items[timeslice + 1].tid)
                return true;
        }
    }
    return false;
}
