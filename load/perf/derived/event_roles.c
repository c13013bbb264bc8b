#include "load/perf/derived/event_roles.h"

#include "base/containers/interner.h"
#include "base/text.h"

#define RECIPE "-e sched:sched_switch --switch-events"

/* In a tracepoint's `common_flags`: it fired in a hard or a soft interrupt, or in an NMI. */
#define INTERRUPT_FLAGS 0x58

/* The low half of a hardware event's `config`. The high half names a kind of core. */
#define HARDWARE_CYCLES 0

static bool has_thread_and_time(const struct perf_event *event)
{
    return (event->sample_type & SAMPLE_TID) && (event->sample_type & SAMPLE_TIME);
}

static bool is_cycles(const struct perf_event *event)
{
    return event->type == EVENT_HARDWARE && (u32)event->config == HARDWARE_CYCLES;
}

static enum thread_record_kind wait_kind_of(const struct perf_header *header, u32 index)
{
    const struct perf_event *event = &header->events.list.items[index];
    const struct perf_tracepoint *tracepoint = perf_header_tracepoint(header, index);
    const char *name = tracepoint ? tracepoint->name : "";
    if (event->is_off_cpu)
        return THREAD_OFF_CPU_TOTAL;
    if (!has_thread_and_time(event))
        return THREAD_NO_RECORD;
    if (text_equal(name, "sched:sched_switch") && tracepoint_field(tracepoint, "next_pid"))
        return THREAD_SCHED_SWITCH;
    if (text_equal(name, "sched:sched_waking") || text_equal(name, "sched:sched_wakeup") ||
        text_equal(name, "sched:sched_wakeup_new"))
        return THREAD_WAKING;
    if (event->type == EVENT_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES)
        return THREAD_CONTEXT_SWITCH;
    return perf_event_is_clock(event) || is_cycles(event) ? THREAD_ON_CPU : THREAD_NO_RECORD;
}

enum scope { SCOPE_UNKNOWN, SCOPE_THREADS, SCOPE_SOME_CPUS, SCOPE_ALL_CPUS };

/* By event. The caller frees the array. */
static enum scope *find_scopes(const struct perf_header *header)
{
    enum scope *scopes = NEW_ARRAY(enum scope, header->events.list.count);
    u32 *cpus = NEW_ARRAY(u32, header->events.list.count);
    vec_foreach (id, &header->events.ids) {
        if (id->is_indexed && id->tid >= 0)
            scopes[id->event] = SCOPE_THREADS;
        else if (id->is_indexed)
            scopes[id->event] = ++cpus[id->event] < header->cpus ? SCOPE_SOME_CPUS : SCOPE_ALL_CPUS;
    }
    free(cpus);
    return scopes;
}

/* What one event offers. If that is nothing, it may set `lack`. */
static enum wait_source source_of(const struct perf_header *header, u32 index, enum scope scope,
                                  const char **lack)
{
    const struct perf_event *event = &header->events.list.items[index];
    enum thread_record_kind kind = wait_kind_of(header, index);
    bool has_switch_records = (event->flags & ATTR_CONTEXT_SWITCH) &&
                              (event->flags & ATTR_SAMPLE_ID_ALL) && has_thread_and_time(event);
    if (kind == THREAD_OFF_CPU_TOTAL)
        return WAITS_FROM_TOTALS;
    if (!has_switch_records && kind != THREAD_SCHED_SWITCH && kind != THREAD_CONTEXT_SWITCH)
        return WAITS_UNKNOWN;

    /* On a hybrid CPU each hardware event is opened on one kind of core only. */
    if (scope == SCOPE_SOME_CPUS &&
        (event->type == EVENT_SOFTWARE || event->type == EVENT_TRACEPOINT))
        *lack = "only some CPUs were recorded, so time on the others would look like waiting; "
                "record with -a, and choose CPUs with --cpus";
    else if (has_switch_records)
        return WAITS_FROM_SWITCH_RECORDS;
    else if (!perf_event_records_every_occurrence(event))
        *lack =
            "only some of the context switches were sampled; add --switch-events to `perf record`";
    else if (kind == THREAD_SCHED_SWITCH && scope != SCOPE_THREADS)
        return WAITS_FROM_SCHED_SWITCH;
    else if (scope == SCOPE_ALL_CPUS && (event->sample_type & SAMPLE_CPU))
        return WAITS_FROM_CONTEXT_SWITCHES;
    else
        *lack = "the recording shows when threads left the CPU, but not when they came back; add "
                "--switch-events to `perf record`";
    return WAITS_UNKNOWN;
}

struct wait_facts find_wait_facts(const struct perf_header *header)
{
    struct wait_facts facts = {.lack =
                                   "the recording has no context switches; record with -g " RECIPE};
    if (header->aux_kind == AUX_INTEL_PT) {
        facts.lack =
            "the recording is an Intel PT trace; record without intel_pt, and with -g " RECIPE;
        return facts;
    }
    enum scope *scopes = find_scopes(header);
    for (u32 i = 0; i < header->events.list.count; i++) {
        enum wait_source source = source_of(header, i, scopes[i], &facts.lack);
        if (source && (!facts.source || source < facts.source))
            facts.source = source;
        facts.has_on_cpu_samples |= wait_kind_of(header, i) == THREAD_ON_CPU;
        facts.has_wakings |= wait_kind_of(header, i) == THREAD_WAKING;
    }
    free(scopes);
    return facts;
}

/* The stacks of running threads come from the first clock, or else from cycles on every core. */
static u32 find_first_clock(const struct perf_header *header)
{
    for (u32 i = 0; i < header->events.list.count; i++) {
        if (perf_event_is_clock(&header->events.list.items[i]))
            return i;
    }
    return NO_ID;
}

void assign_wait_roles(struct event_role *roles, const struct perf_header *header,
                       enum wait_source source)
{
    u32 clock = find_first_clock(header);
    for (u32 i = 0; i < header->events.list.count; i++) {
        enum thread_record_kind kind = wait_kind_of(header, i);
        const struct perf_event *event = &header->events.list.items[i];
        bool is_used = kind == THREAD_ON_CPU
                           ? clock == i || clock == NO_ID
                           : (kind == THREAD_OFF_CPU_TOTAL) == (source == WAITS_FROM_TOTALS);
        if (kind == THREAD_ON_CPU && source == WAITS_FROM_TOTALS)
            is_used &= perf_event_counts_time(event); /* its periods are all there is to go by */
        if (!kind || !is_used)
            continue;
        const struct perf_tracepoint *tracepoint = perf_header_tracepoint(header, i);
        roles[i] = (struct event_role){
            .kind = kind,
            .global_tid = tracepoint_field(tracepoint, "common_pid"),
            .flags = tracepoint_field(tracepoint, "common_flags"),
            .other = tracepoint_field(tracepoint, kind == THREAD_WAKING ? "pid" : "next_pid"),
            .value = tracepoint_field(tracepoint, "prev_state"),
        };
    }
}

/* An entry's name becomes its return's by replacing one part with the other. */
static const struct name_pair {
    const char *entry, *exit;
    bool is_system_call; /* the part is then the start of the name, and not its end */
} name_pairs[] = {
    {"syscalls:sys_enter_", "syscalls:sys_exit_", true},
    {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit", true},
    {"_begin", "_end", false},
    {"_entry", "_exit", false},
    {"_enter", "_exit", false},
    {"_start", "_end", false},
    {"", "__return", false},
};

/* The caller frees it. NULL if the pair does not apply. */
static char *name_of_return(const char *name, const struct name_pair *pair)
{
    size_t size = strlen(pair->entry);
    if (pair->is_system_call)
        return text_starts(name, pair->entry) ? mem_printf("%s%s", pair->exit, name + size) : NULL;
    return text_ends(name, pair->entry)
               ? mem_printf("%.*s%s", (int)(strlen(name) - size), name, pair->exit)
               : NULL;
}

static bool can_be_paired(const struct perf_header *header, u32 index)
{
    const struct perf_event *event = &header->events.list.items[index];
    return perf_header_tracepoint(header, index) && has_thread_and_time(event) &&
           perf_event_records_every_occurrence(event);
}

static struct event_role duration_role(const struct perf_header *header, u32 event, u32 entry,
                                       const struct name_pair *pair, enum thread_record_kind kind)
{
    return (struct event_role){
        .kind = kind,
        .value = tracepoint_field(perf_header_tracepoint(header, event), "lock_addr"),
        .entry = entry,
        .nests = !pair->is_system_call,
    };
}

void assign_duration_roles(struct event_role *roles, const struct perf_header *header,
                           enum thread_record_kind entry_kind)
{
    struct interner names = {0};
    VEC(u32) event_by_name = {0};
    for (u32 i = 0; i < header->events.list.count; i++) {
        if (can_be_paired(header, i) &&
            intern(&names, perf_header_tracepoint(header, i)->name) == event_by_name.count)
            vec_push(&event_by_name, i);
    }
    vec_foreach (entry, &event_by_name) {
        for (size_t i = 0; i < ARRAY_SIZE(name_pairs) && !roles[*entry].kind; i++) {
            char *name =
                name_of_return(perf_header_tracepoint(header, *entry)->name, &name_pairs[i]);
            u32 id = name ? intern(&names, name) : NO_ID;
            u32 exit = id < event_by_name.count ? event_by_name.items[id] : NO_ID;
            if (exit != NO_ID && !roles[exit].kind) {
                roles[*entry] = duration_role(header, *entry, *entry, &name_pairs[i], entry_kind);
                roles[exit] = duration_role(header, exit, *entry, &name_pairs[i], THREAD_RETURN);
            }
            free(name);
        }
    }
    vec_deinit(&event_by_name);
    interner_deinit(&names);
}

bool has_paired_events(const struct perf_header *header)
{
    struct event_role *roles = NEW_ARRAY(struct event_role, header->events.list.count);
    assign_duration_roles(roles, header, THREAD_ENTRY);
    bool has_pair = false;
    for (size_t i = 0; i < header->events.list.count; i++)
        has_pair |= roles[i].kind == THREAD_ENTRY;
    free(roles);
    return has_pair;
}

char *explain_no_durations(const struct perf_header *header, u32 event)
{
    const char *name = header->events.list.items[event].name;
    if (perf_header_tracepoint(header, event) && !can_be_paired(header, event))
        return mem_printf(
            "only some occurrences of %s were sampled, so entries cannot be paired with exits; "
            "record without -F or -c, or add /period=1/ to both tracepoints",
            name);
    char *exit = NULL;
    for (size_t i = 0; !exit && i < ARRAY_SIZE(name_pairs); i++)
        exit = *name_pairs[i].entry || text_starts(name, "probe")
                   ? name_of_return(name, &name_pairs[i])
                   : NULL;
    char *text =
        exit && !text_ends(name, "__return")
            ? mem_printf("%s cannot be timed without its exit event; add -e %s to `perf record`",
                         name, exit)
            : mem_printf("%s is not an entry event, so it has no durations; record a pair such as "
                         "-e raw_syscalls:sys_enter -e raw_syscalls:sys_exit, and choose the entry "
                         "with --event",
                         name);
    free(exit);
    return text;
}

static u64 read_or(const struct tracepoint_field *field, const struct perf_sample *sample,
                   bool swap, u64 otherwise)
{
    u64 number;
    return field_read_number(field, sample->raw, swap, &number) ? number : otherwise;
}

struct thread_record thread_record_of(const struct event_role *role,
                                      const struct perf_sample *sample, bool swap)
{
    bool has_period = role->kind == THREAD_ON_CPU || role->kind == THREAD_OFF_CPU_TOTAL;
    return (struct thread_record){
        .stamp = sample->stamp,
        .sample = NO_SAMPLE,
        .value = has_period ? sample->period : read_or(role->value, sample, swap, 0),
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = sample->cpu,
        .global_tid = (i32)read_or(role->global_tid, sample, swap, sample->tid),
        .other = (i32)read_or(role->other, sample, swap, 0),
        .event = sample->event,
        .kind = role->kind,
        .is_in_interrupt = read_or(role->flags, sample, swap, 0) & INTERRUPT_FLAGS,
    };
}
