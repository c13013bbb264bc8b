#include "tests/tracer/perf_file.h"

#include "tests/tracer/clock.h"
#include "tests/tracer/fail.h"
#include "tests/tracer/fields.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define ATTR_SIZE PERF_ATTR_SIZE_VER7
#define PMU_TYPE 8
#define AUXTRACE_INTEL_PT 1
#define MISC_BUILD_ID_SIZE BIT(15)

/* The records that perf adds to the kernel's. */
enum {
    RECORD_ATTR = 64,
    RECORD_FINISHED_ROUND = 68,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_TIME_CONV = 79,
    RECORD_FEATURE = 80,
};

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_NRCPUS = 7,
    FEATURE_CPUID = 9,
    FEATURE_EVENT_DESC = 12,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_AUXTRACE = 18,
    FEATURE_LIMIT,
};

/* The trace event's config. */
enum {
    CONFIG_PT = 1 << 0,
    CONFIG_CYC = 1 << 1,
    CONFIG_MTC = 1 << 9,
    CONFIG_TSC = 1 << 10,
    CONFIG_NORETCOMP = 1 << 11,
    CONFIG_BRANCH = 1 << 13,
    CONFIG_MTC_PERIOD_SHIFT = 14,
    CONFIG_PSB_PERIOD_SHIFT = 24,
};

enum switch_records { SWITCHES_NONE, SWITCHES_PER_TASK = 2, SWITCHES_CPU_WIDE = 3 };

static void write_bytes(struct perf_file *file, const void *bytes, size_t size)
{
    out_bytes(&file->out, bytes, size);
    file->size += size;
}

void perf_file_records(struct perf_file *file, const struct out *records)
{
    write_bytes(file, records->bytes, records->size);
}

static u64 trace_config(const struct options *options)
{
    u64 config = CONFIG_PT | CONFIG_BRANCH;
    for (u64 period = 4 * KIB; period <= options->psb_period && period <= 64 * MIB; period *= 2)
        config += 1 << CONFIG_PSB_PERIOD_SHIFT;
    if (options->timing >= TIMING_TSC)
        config |= CONFIG_TSC;
    if (options->timing >= TIMING_MTC)
        config |= CONFIG_MTC | options->mtc_period << CONFIG_MTC_PERIOD_SHIFT;
    if (options->timing >= TIMING_CYC)
        config |= CONFIG_CYC;
    return config | (options->return_compression ? 0 : CONFIG_NORETCOMP);
}

static void put_attr(struct out *out, const struct options *options, enum perf_event event)
{
    bool tracks = event == EVENT_TRACKING;
    struct perf_event_attr attr = {
        .type = tracks ? PERF_TYPE_SOFTWARE : PMU_TYPE,
        .size = ATTR_SIZE,
        .config = tracks ? PERF_COUNT_SW_DUMMY : trace_config(options),
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER |
                       (options->timing ? PERF_SAMPLE_TIME : 0) |
                       (options->cpus ? PERF_SAMPLE_CPU : 0),
        .read_format = PERF_FORMAT_ID,
        .disabled = 1,
        .inherit = options->cpus > 0,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .enable_on_exec = 1,
        .sample_id_all = 1,
        .mmap = tracks,
        .mmap2 = tracks,
        .comm = tracks,
        .comm_exec = tracks,
        .task = tracks,
        .context_switch = tracks && options->cpus,
        .build_id = tracks && options->build_id_mmaps,
    };
    out_bytes(out, &attr, ATTR_SIZE);
}

static void put_ids(struct out *out, const struct perf_file *file, enum perf_event event)
{
    for (u32 buffer = 0; buffer < perf_file_buffer_count(file); buffer++)
        put_u64(out, perf_event_id(event, buffer));
}

static void put_count(struct out *out, u32 count)
{
    out_bytes(out, &count, sizeof count);
}

static void put_string(struct out *out, const char *text)
{
    put_count(out, round_up(strlen(text) + 1, 64));
    put_padded(out, text, 64);
}

static void put_build_ids(struct out *out, const struct perf_file *file)
{
    vec_foreach (entry, &file->build_ids) {
        size_t start = begin_record(out, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
        put_count(out, -1); /* the host's pid */
        out_bytes(out, entry->id.bytes, BUILD_ID_MAX);
        put_count(out, entry->id.size);
        put_padded(out, entry->path, 64);
        end_record(out, start);
    }
}

static void put_event_descriptions(struct out *out, const struct perf_file *file)
{
    put_u32s(out, EVENT_COUNT, ATTR_SIZE);
    for (enum perf_event event = 0; event < EVENT_COUNT; event++) {
        put_attr(out, file->options, event);
        put_count(out, perf_file_buffer_count(file));
        put_string(out, event == EVENT_TRACE ? "intel_pt//u" : "dummy:u");
        put_ids(out, file, event);
    }
}

/* Puts nothing if the file does not have the feature. */
static void put_feature(struct out *out, const struct perf_file *file, enum feature feature)
{
    struct utsname system;
    switch (feature) {
    case FEATURE_BUILD_ID:
        put_build_ids(out, file);
        break;
    case FEATURE_HOSTNAME:
        put_string(out, "tracer");
        break;
    case FEATURE_OSRELEASE:
        put_string(out, uname(&system) == 0 ? system.release : "");
        break;
    case FEATURE_ARCH:
        put_string(out, "x86_64");
        break;
    case FEATURE_NRCPUS:
        put_u32s(out, MAX(file->options->cpus, 1), MAX(file->options->cpus, 1));
        break;
    case FEATURE_CPUID:
        put_string(out, "GenuineIntel,6,143,8");
        break;
    case FEATURE_EVENT_DESC:
        put_event_descriptions(out, file);
        break;
    case FEATURE_PMU_MAPPINGS:
        put_u32s(out, 2, PERF_TYPE_SOFTWARE);
        put_string(out, "software");
        put_count(out, PMU_TYPE);
        put_string(out, "intel_pt");
        break;
    case FEATURE_AUXTRACE:
        if (file->options->pipe)
            break;
        put_u64(out, file->trace_index.count / 2);
        out_bytes(out, file->trace_index.items, 8 * file->trace_index.count);
        break;
    default:
        break;
    }
}

static void put_pipe_header(struct out *out, const struct perf_file *file)
{
    out_text(out, "PERFILE2");
    put_u64(out, PIPE_HEADER_SIZE);
    for (enum perf_event event = 0; event < EVENT_COUNT; event++) {
        size_t start = begin_record(out, RECORD_ATTR, 0);
        put_attr(out, file->options, event);
        put_ids(out, file, event);
        end_record(out, start);
    }
    for (enum feature feature = 0; feature < FEATURE_LIMIT; feature++) {
        size_t start = begin_record(out, RECORD_FEATURE, 0);
        put_u64(out, feature);
        size_t body = out->size;
        put_feature(out, file, feature);
        end_record(out, start);
        if (out->size == body)
            out->size = start;
    }
}

static void put_file_header(struct out *out, const struct perf_file *file, u64 data_size,
                            u64 features)
{
    u64 ids_size = 8 * (u64)perf_file_buffer_count(file), entry_size = ATTR_SIZE + 16;
    u64 attrs_offset = FILE_HEADER_SIZE + EVENT_COUNT * ids_size;
    out_text(out, "PERFILE2");
    u64 sections[] = {FILE_HEADER_SIZE,
                      entry_size,
                      attrs_offset,
                      EVENT_COUNT * entry_size,
                      file->data_offset,
                      data_size,
                      0,
                      0};
    out_bytes(out, sections, sizeof sections);
    out_bytes(out, (u64[4]){features}, 32);
    for (enum perf_event event = 0; event < EVENT_COUNT; event++)
        put_ids(out, file, event);
    for (enum perf_event event = 0; event < EVENT_COUNT; event++) {
        put_attr(out, file->options, event);
        put_u64(out, FILE_HEADER_SIZE + event * ids_size);
        put_u64(out, ids_size);
    }
}

static i32 cpu_of(const struct perf_file *file, u32 buffer)
{
    return file->options->cpus ? (i32)buffer : -1;
}

static u32 tid_of(const struct perf_file *file, u32 buffer)
{
    return file->tasks->items[file->options->cpus ? 0 : buffer].tid;
}

static void put_id_index(struct out *out, const struct perf_file *file)
{
    size_t start = begin_record(out, RECORD_ID_INDEX, 0);
    put_u64(out, EVENT_COUNT * (u64)perf_file_buffer_count(file));
    for (enum perf_event event = 0; event < EVENT_COUNT; event++) {
        for (u32 buffer = 0; buffer < perf_file_buffer_count(file); buffer++) {
            u64 entry[] = {perf_event_id(event, buffer), buffer, cpu_of(file, buffer),
                           tid_of(file, buffer)};
            out_bytes(out, entry, sizeof entry);
        }
    }
    end_record(out, start);
}

static void put_time_conversion(struct out *out)
{
    size_t start = begin_record(out, RECORD_TIME_CONV, 0);
    u64 words[] = {TIME_SHIFT, TIME_MULT, TIME_ZERO, 0, 0, true /* cap_user_time_zero */};
    out_bytes(out, words, sizeof words);
    end_record(out, start);
}

static void put_trace_info(struct out *out, const struct options *options)
{
    const struct filter *filter = &options->filter;
    char *text = filter->path ? mem_printf("filter %#" PRIx64 "/%#" PRIx64 "@%s",
                                           filter->file_offset, filter->size, filter->path)
                              : mem_strdup("");
    enum switch_records switches = options->cpu_wide ? SWITCHES_CPU_WIDE : SWITCHES_PER_TASK;
    u64 words[] = {
        PMU_TYPE,
        TIME_SHIFT,
        TIME_MULT,
        TIME_ZERO,
        true, /* cap_user_time_zero */
        CONFIG_TSC,
        CONFIG_NORETCOMP,
        options->cpus ? switches : SWITCHES_NONE,
        options->snapshot_size > 0,
        options->cpus > 0,
        CONFIG_MTC,
        15 << CONFIG_MTC_PERIOD_SHIFT,
        2 * TSC_PER_CRYSTAL, /* a ratio, as CPUID gives it */
        2,
        CONFIG_CYC,
        TSC_RATIO,
        strlen(text),
    };
    size_t start = begin_record(out, RECORD_AUXTRACE_INFO, 0);
    put_u32s(out, AUXTRACE_INTEL_PT, 0);
    out_bytes(out, words, sizeof words);
    if (*text)
        put_padded(out, text, 8);
    put_u64(out, false); /* the processor has no Event Trace */
    end_record(out, start);
    free(text);
}

void perf_file_init(struct perf_file *file, const struct options *options, const task_vec *tasks)
{
    *file = (struct perf_file){.options = options, .tasks = tasks};
    int fd = open(options->output, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0)
        fail("cannot create %s: %m", options->output);
    out_init_file(&file->out, fd);

    struct out head = {0};
    if (options->pipe)
        put_pipe_header(&head, file);
    else
        put_file_header(&head, file, 0, 0);
    file->data_offset = head.size;
    put_time_conversion(&head);
    put_id_index(&head, file);
    put_trace_info(&head, options);
    perf_file_records(file, &head);
    out_deinit(&head);
}

void perf_file_trace(struct perf_file *file, u32 buffer, u64 offset, struct span bytes, u64 tsc)
{
    struct out record = {0};
    size_t start = begin_record(&record, RECORD_AUXTRACE, 0);
    put_u64(&record, round_up(bytes.size, 8));
    put_u64(&record, offset);
    put_u64(&record, tsc);
    put_u32s(&record, buffer, tid_of(file, buffer));
    put_u32s(&record, cpu_of(file, buffer), 0);
    end_record(&record, start);
    vec_push(&file->trace_index, file->size);
    vec_push(&file->trace_index, record.size);

    perf_file_records(file, &record);
    write_bytes(file, bytes.bytes, bytes.size);
    write_bytes(file, (u8[8]){0}, -bytes.size % 8);
    out_deinit(&record);
}

void perf_file_end_round(struct perf_file *file)
{
    struct perf_event_header header = {.type = RECORD_FINISHED_ROUND, .size = sizeof header};
    write_bytes(file, &header, sizeof header);
}

void perf_file_build_id(struct perf_file *file, const char *path, const struct build_id *id)
{
    vec_foreach (entry, &file->build_ids) {
        if (strcmp(entry->path, path) == 0)
            return;
    }
    vec_push(&file->build_ids, (struct named_build_id){mem_strdup(path), *id});
}

/* Returns the set of them. */
static u64 write_features(struct perf_file *file)
{
    struct out bodies = {0};
    u64 features = 0, ends[FEATURE_LIMIT];
    size_t count = 0;
    for (enum feature feature = 0; feature < FEATURE_LIMIT; feature++) {
        size_t start = bodies.size;
        put_feature(&bodies, file, feature);
        if (bodies.size > start) {
            features |= BIT(feature);
            ends[count++] = bodies.size;
        }
    }
    u64 bodies_offset = file->size + 16 * count;
    for (size_t i = 0; i < count; i++) {
        u64 start = i ? ends[i - 1] : 0;
        write_bytes(file, (u64[]){bodies_offset + start, ends[i] - start}, 16);
    }
    perf_file_records(file, &bodies);
    out_deinit(&bodies);
    return features;
}

void perf_file_deinit(struct perf_file *file)
{
    struct out head = {0};
    if (!file->options->pipe) {
        u64 data_size = file->size - file->data_offset;
        put_file_header(&head, file, data_size, write_features(file));
    }
    if (out_flush(&file->out) ||
        (head.size && pwrite(file->out.fd, head.bytes, head.size, 0) != (ssize_t)head.size) ||
        close(file->out.fd))
        fail("cannot write %s", file->options->output);
    out_deinit(&head);
    out_deinit(&file->out);
    vec_foreach (entry, &file->build_ids)
        free(entry->path);
    vec_deinit(&file->build_ids);
    vec_deinit(&file->trace_index);
}
