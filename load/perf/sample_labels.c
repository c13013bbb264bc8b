#include "load/perf/sample_labels.h"

#include "profile/contexts.h"

static i64 id_value(i32 id)
{
    return id < 0 ? NO_LABEL_VALUE : id;
}

static i64 read_pid(const struct perf_sample *sample)
{
    return id_value(sample->pid);
}

static i64 read_tid(const struct perf_sample *sample)
{
    return id_value(sample->tid);
}

static i64 read_cpu(const struct perf_sample *sample)
{
    return id_value(sample->cpu);
}

static i64 read_cgroup(const struct perf_sample *sample)
{
    return sample->cgroup ? (i64)sample->cgroup : NO_LABEL_VALUE;
}

/* perf lists only the cgroups that it can see, so inside a container the others have no path. */
static char *format_cgroup(const struct perf_header *header, i64 id)
{
    u32 index = table_find(&header->cgroups, &id);
    return index == NO_ID ? mem_printf("[cgroup %" PRIu64 "]", (u64)id)
                          : mem_strdup(header->cgroups.items[index].path);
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
};

const size_t sample_label_count = ARRAY_SIZE(sample_labels);

static const char *remedy_for(const struct sample_label *label, const struct perfdata *data)
{
    if (!data->trace.buffers.count)
        return data->header.events.sample_types & label->field ? NULL : label->remedy;
    if (!label->is_per_thread)
        return "an Intel PT trace cannot have it, so record a sampled event instead";
    bool lacks_cpu = data->trace.buffers.items->key.cpu == UNKNOWN_CPU;
    return label->field == SAMPLE_CPU && lacks_cpu ? "record without --per-thread" : NULL;
}

void declare_sample_labels(struct profile *profile, const struct perfdata *data)
{
    profile_declare_label(profile, COMM_KEY, NULL);
    for (size_t i = 0; i < sample_label_count; i++)
        profile_declare_label(profile, sample_labels[i].key, remedy_for(&sample_labels[i], data));
}
