#include "load/pt/stays.h"

#define STILL_THERE UINT64_MAX

struct cpu_stays {
    i32 cpu;
    struct stay_range range;
};

static int compare_switches(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct trace_switch *x = a, *y = b;
    int order = COMPARE(x->cpu, y->cpu);
    order = order ? order : COMPARE(x->time, y->time);
    return order ? order : COMPARE(x->position, y->position);
}

/* Any of a switch's records may be missing, and a dying thread has lost its id. */
static void add_switch(struct stays *stays, size_t first, const struct trace_switch *sideband)
{
    struct stay *last = stays->list.count > first ? vec_last(&stays->list) : NULL;
    bool is_open = last && last->until == STILL_THERE;
    bool is_same = is_open && (last->tid == sideband->tid || sideband->tid == UNKNOWN_TASK);
    if (sideband->kind == SWITCH_EXIT) {
        if (is_same)
            last->until = sideband->time;
    } else if (sideband->kind == SWITCH_OUT && !is_open) {
        vec_push(&stays->list,
                 {sideband->time, last ? last->until : 0, 0, sideband->pid, .tid = sideband->tid});
    } else if (sideband->kind == SWITCH_OUT) {
        last->until = sideband->time;
    } else if (!is_same) {
        if (is_open)
            last->until = sideband->time;
        vec_push(&stays->list, {STILL_THERE, sideband->time, sideband->time, sideband->pid,
                                .tid = sideband->tid});
    } else if (sideband->kind == SWITCH_IN) {
        last->arrived_at = sideband->time;
    }
}

static int compare_by_thread(const void *a, const void *b, void *list)
{
    const struct stay *x = (struct stay *)list + *(const u32 *)a,
                      *y = (struct stay *)list + *(const u32 *)b;
    int order = COMPARE(x->tid, y->tid);
    order = order ? order : COMPARE(x->since, y->since);
    return order ? order : COMPARE(x, y);
}

static void link_by_thread(struct stays *stays)
{
    struct stay *list = stays->list.items;
    u32 *order = sorted_ids(stays->list.count, compare_by_thread, list);
    for (size_t i = 0; i < stays->list.count; i++) {
        /* Each CPU has an idle thread of its own, all with one id. */
        bool continues = i && list[order[i - 1]].tid == list[order[i]].tid && list[order[i]].tid;
        list[order[i]].previous = continues ? order[i - 1] : NO_ID;
    }
    free(order);
}

void stays_init(struct stays *stays, struct perf_trace *trace)
{
    *stays = (struct stays){.of_buffer = NEW_ARRAY(struct stay_range, trace->buffers.count)};
    TABLE(struct cpu_stays) cpus = {0};
    vec_sort(&trace->switches, compare_switches, NULL);
    vec_foreach (sideband, &trace->switches) {
        u32 cpu = table_find(&cpus, &sideband->cpu);
        u32 first = cpu == NO_ID ? stays->list.count : cpus.items[cpu].range.first;
        add_switch(stays, first, sideband);
        if (first == stays->list.count)
            continue;
        table_entry(&cpus, &sideband->cpu)->range =
            (struct stay_range){first, stays->list.count - 1};
        vec_last(&stays->list)->has_gap = true; /* unless the CPU turns out to have a buffer */
    }

    for (size_t i = 0; i < trace->buffers.count; i++) {
        const struct trace_buffer *buffer = &trace->buffers.items[i];
        u32 cpu = table_find(&cpus, &buffer->key.cpu);
        if (cpu == NO_ID)
            vec_push(&stays->list, {.until = STILL_THERE, .pid = UNKNOWN_TASK, .tid = buffer->tid});
        u32 own = stays->list.count - 1;
        stays->of_buffer[i] = cpu == NO_ID ? (struct stay_range){own, own} : cpus.items[cpu].range;
        for (u32 stay = stays->of_buffer[i].first; stay <= stays->of_buffer[i].last; stay++)
            stays->list.items[stay].has_gap = false;
    }
    link_by_thread(stays);
    table_deinit(&cpus);
}

void stays_deinit(struct stays *stays)
{
    vec_deinit(&stays->list);
    free(stays->of_buffer);
}

u32 stays_find(const struct stays *stays, u32 buffer, u64 time)
{
    struct stay_range range = stays->of_buffer[buffer];
    const struct stay *first = &stays->list.items[range.first];
    size_t ended = count_up_to(first, range.last - range.first, sizeof *first, time);
    bool is_just_ending = ended && first[ended - 1].until == time && time < first[ended].since;
    return range.first + ended - is_just_ending;
}

void stays_mark_gap(struct stays *stays, u32 buffer, u64 since, u64 until)
{
    struct stay *stay = &stays->list.items[stays_find(stays, buffer, since)];
    for (; stay <= &stays->list.items[stays->of_buffer[buffer].last] && stay->since < until; stay++)
        stay->has_gap = true;
}

bool stays_have_gap_between(const struct stays *stays, u32 earlier, u32 later)
{
    const struct stay *list = stays->list.items;
    u32 stay = later;
    while (stay != earlier && stay != NO_ID && !list[stay].has_gap)
        stay = list[stay].previous;
    return stay != earlier && stay != NO_ID;
}

bool stays_share_buffers(const struct stays *stays, size_t buffers)
{
    for (const struct stay_range *range = stays->of_buffer; buffers--; range++) {
        for (u32 stay = range->first; stay < range->last; stay++) {
            if (stays->list.items[stay].tid != stays->list.items[stay + 1].tid)
                return true;
        }
    }
    return false;
}
