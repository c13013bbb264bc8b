#include "load/perf/labels/sample_labels.h"

#include "base/text.h"
#include "load/perf/labels/memory_levels.h"
#include "load/perf/labels/syscall_names.h"
#include "profile/ancestry.h"
#include "profile/contexts.h"

#define UNUSED __attribute__((unused))
#define PAGE_SIZE_SHOWN 4096

static i64 id_value(i32 id)
{
    return id < 0 ? NO_LABEL_VALUE : id;
}

static i64 read_pid(UNUSED const struct label_sources *sources, const struct perf_sample *sample)
{
    return id_value(sample->pid);
}

static i64 read_tid(UNUSED const struct label_sources *sources, const struct perf_sample *sample)
{
    return id_value(sample->tid);
}

static i64 read_cpu(UNUSED const struct label_sources *sources, const struct perf_sample *sample)
{
    return id_value(sample->cpu);
}

static i64 read_cgroup(UNUSED const struct label_sources *sources, const struct perf_sample *sample)
{
    return sample->cgroup ? (i64)sample->cgroup : NO_LABEL_VALUE;
}

/* perf lists only the cgroups that it can see, so inside a container the others have no path. */
static char *format_cgroup(const struct label_sources *sources, i64 id)
{
    const struct perf_header *header = sources->header;
    u32 index = table_find(&header->cgroups, &id);
    return index == NO_ID ? mem_printf("[cgroup %" PRIu64 "]", (u64)id)
                          : mem_strdup(header->cgroups.items[index].path);
}

static struct task_view view_of_process(const struct label_sources *sources,
                                        const struct perf_sample *sample)
{
    return tasks_view(sources->tasks, sample->pid, sample->pid,
                      (struct record_time){sample->stamp.time, sample->stamp.position});
}

/* The high half is the node of the parent process, and the low half the process's own name. */
static i64 read_ancestry(const struct label_sources *sources, const struct perf_sample *sample)
{
    struct task_view view = view_of_process(sources, sample);
    return (i64)processes_find_parent(sources->processes, view.process) << 32 | view.comm;
}

static void write_ancestor(struct out *out, const struct label_sources *sources, u32 parent,
                           u32 comm)
{
    if (parent != TREE_ROOT) {
        struct tree_node above = sources->processes->ancestors.nodes.items[parent];
        write_ancestor(out, sources, above.parent, above.value);
        out_char(out, ANCESTRY_SEPARATOR);
    }
    for (const char *c = comm == NO_ID ? UNNAMED_THREAD : interned(&sources->tasks->comms, comm);
         *c; c++)
        out_char(out, *c == ANCESTRY_SEPARATOR ? ':' : *c);
}

static char *format_ancestry(const struct label_sources *sources, i64 value)
{
    struct out text = {0};
    write_ancestor(&text, sources, value >> 32, (u32)value);
    char *result = mem_strdup(out_string(&text));
    out_deinit(&text);
    return result;
}

/* The field with the number of the system call, if the event has one. */
static const struct tracepoint_field *syscall_field(const struct perf_header *header, u32 event)
{
    const struct perf_tracepoint *tracepoint = perf_header_tracepoint(header, event);
    bool is_raw = tracepoint && text_starts(tracepoint->name, "raw_syscalls:");
    return tracepoint_field(tracepoint, is_raw ? "id" : "__syscall_nr");
}

static bool has_syscalls(const struct perf_header *header)
{
    for (u32 event = 0; event < header->events.list.count; event++) {
        if (syscall_field(header, event))
            return true;
    }
    return false;
}

/* The high half says whether the process is a 32-bit one, whose calls have other numbers. */
static i64 read_syscall(const struct label_sources *sources, const struct perf_sample *sample)
{
    u64 number;
    if (!field_read_number(syscall_field(sources->header, sample->event), sample->raw,
                           sources->header->swap, &number))
        return NO_LABEL_VALUE;
    bool is_32_bit =
        processes_is_32_bit(sources->processes, view_of_process(sources, sample).process,
                            (struct record_time){sample->stamp.time, sample->stamp.position});
    return (i64)is_32_bit << 32 | (u32)number;
}

static char *format_syscall(const struct label_sources *sources, i64 value)
{
    return syscall_name(sources->header->arch, value >> 32, (i32)value);
}

/* An event that has no data address records 0. */
static i64 read_data_page(UNUSED const struct label_sources *sources,
                          const struct perf_sample *sample)
{
    return sample->data_address ? (i64)(sample->data_address / PAGE_SIZE_SHOWN) : NO_LABEL_VALUE;
}

static char *format_data_page(UNUSED const struct label_sources *sources, i64 page)
{
    return mem_printf("0x%" PRIx64, (u64)page * PAGE_SIZE_SHOWN);
}

static i64 read_data_object(const struct label_sources *sources, const struct perf_sample *sample)
{
    return sample->data_address ? data_maps_locate(sources->processes->data_maps, sample, true)
                                : NO_LABEL_VALUE;
}

static char *format_data_object(const struct label_sources *sources, i64 location)
{
    return data_maps_object_name(sources->processes->data_maps, location);
}

static i64 read_data_symbol(const struct label_sources *sources, const struct perf_sample *sample)
{
    return sample->data_address ? data_maps_locate(sources->processes->data_maps, sample, false)
                                : NO_LABEL_VALUE;
}

static char *format_data_symbol(const struct label_sources *sources, i64 location)
{
    return data_maps_symbol_name(sources->processes->data_maps, location);
}

static i64 read_memory_level(UNUSED const struct label_sources *sources,
                             const struct perf_sample *sample)
{
    return sample->data_source ? (i64)memory_level_of(sample->data_source) : NO_LABEL_VALUE;
}

static char *format_memory_level(UNUSED const struct label_sources *sources, i64 level)
{
    return memory_level_name(level);
}

const struct sample_label sample_labels[] = {
    {.key = PID_KEY,
     .field = SAMPLE_TID,
     .remedy = "record with perf record",
     .is_per_thread = true,
     .read = read_pid},
    {.key = TID_KEY,
     .field = SAMPLE_TID,
     .remedy = "record with perf record",
     .is_per_thread = true,
     .read = read_tid},
    {.key = CPU_KEY,
     .field = SAMPLE_CPU,
     .remedy = "record with --sample-cpu",
     .is_opt_in = true,
     .is_per_thread = true,
     .read = read_cpu},
    {.key = "cgroup",
     .field = SAMPLE_CGROUP,
     .remedy = "record with --all-cgroups",
     .read = read_cgroup,
     .format = format_cgroup},
    {.key = ANCESTRY_KEY,
     .field = SAMPLE_TID,
     .remedy = "record with perf record",
     .is_opt_in = true,
     .read = read_ancestry,
     .format = format_ancestry},
    {.key = "syscall",
     .field = SAMPLE_RAW,
     .remedy = "record with -e raw_syscalls:sys_enter",
     .is_opt_in = true,
     .needs_payload = true,
     .is_recorded = has_syscalls,
     .read = read_syscall,
     .format = format_syscall},
    {.key = DATA_OBJECT_KEY,
     .field = SAMPLE_ADDR,
     .remedy = "record with -d",
     .is_opt_in = true,
     .needs_payload = true,
     .read = read_data_object,
     .format = format_data_object},
    {.key = DATA_SYMBOL_KEY,
     .field = SAMPLE_ADDR,
     .remedy = "record with -d",
     .is_opt_in = true,
     .needs_payload = true,
     .read = read_data_symbol,
     .format = format_data_symbol},
    {.key = "data_page",
     .field = SAMPLE_ADDR,
     .remedy = "record with -d",
     .is_opt_in = true,
     .needs_payload = true,
     .read = read_data_page,
     .format = format_data_page},
    {.key = "mem_level",
     .field = SAMPLE_DATA_SOURCE,
     .remedy = "record with `perf mem record`",
     .is_opt_in = true,
     .needs_payload = true,
     .read = read_memory_level,
     .format = format_memory_level},
};

const size_t sample_label_count = ARRAY_SIZE(sample_labels);

const struct sample_label *sample_label_named(const char *key)
{
    for (size_t i = 0; i < sample_label_count; i++) {
        if (text_equal(sample_labels[i].key, key))
            return &sample_labels[i];
    }
    return NULL;
}

static const char *remedy_for(const struct sample_label *label, const struct perfdata *data)
{
    if (label->is_recorded && !label->is_recorded(&data->header))
        return label->remedy;
    if (!data->trace.buffers.count)
        return data->header.events.sample_types & label->field ? NULL : label->remedy;
    if (!label->is_per_thread)
        return "an Intel PT trace does not have it, so record a sampled event instead";
    bool lacks_cpu = data->trace.buffers.items->key.cpu == UNKNOWN_CPU;
    return label->field == SAMPLE_CPU && lacks_cpu ? "record without --per-thread" : NULL;
}

void declare_sample_labels(struct profile *profile, const struct perfdata *data)
{
    profile_declare_label(profile, COMM_KEY, NULL);
    for (size_t i = 0; i < sample_label_count; i++)
        profile_declare_label(profile, sample_labels[i].key, remedy_for(&sample_labels[i], data));
}
