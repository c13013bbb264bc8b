#include "load/switch_output.h"

#include "base/io/file.h"
#include "base/text.h"
#include "parser/perfdata/perfdata.h"

/* What perf calls its workload between the fork and the exec. */
#define LAUNCHING_COMM "perf-exec"

struct run_file {
    size_t index;  /* among the paths */
    u64 signature; /* a hash of what a run's files share; 0 if this is not a recording */
    struct sampled_span span;
    u64 kernel_address;
    bool launches_workload;
};

static u64 signature_of(const struct perf_header *header)
{
    struct out text = {0};
    out_printf(&text, "%s\n%s\n", header->hostname ? header->hostname : "",
               header->command_line ? header->command_line : "");
    vec_foreach (id, &header->events.ids)
        out_bytes(&text, &id->id, sizeof id->id);
    u64 signature = header->events.ids.count ? XXH3_64bits(text.bytes, text.size) | 1 : 0;
    out_deinit(&text);
    return signature;
}

static void on_sideband(void *context, const struct perf_sideband *sideband)
{
    struct run_file *file = context;
    if (sideband->kind == SIDEBAND_COMM && !sideband->stamp.time)
        file->launches_workload |= text_equal(sideband->comm.name, LAUNCHING_COMM);
    if (sideband->kind == SIDEBAND_MMAP && text_starts(sideband->mmap.path, "[kernel."))
        file->kernel_address = sideband->mmap.file_offset;
}

/* Reads the header, and the records too if `wants_times`. */
static void inspect(struct run_file *file, const char *path, bool wants_times)
{
    struct container container;
    struct source source = {0};
    struct perfdata data = {0};
    struct error *error = container_init(&container, path);
    bool is_file = !error && !path_is_stream(container.main_file);
    if (is_file)
        error = source_open(&source, container.main_file);
    if (is_file && !error && perfdata_recognises(source_peek(&source))) {
        error = perfdata_open(&data, &container, &source);
        struct perf_visitor visitor = {.context = file, .sideband = on_sideband};
        if (!error && wants_times)
            error = perfdata_read(&data, &visitor);
        file->signature = error ? 0 : signature_of(&data.header);
        file->span = (struct sampled_span){data.stats.first_time, data.stats.last_time};
    }
    error_destroy(error);
    perfdata_close(&data);
    source_close(&source);
    container_deinit(&container);
}

static int compare_files(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct run_file *x = a, *y = b;
    int order = COMPARE(x->signature, y->signature);
    order = order ? order : COMPARE(x->kernel_address, y->kernel_address);
    order = order ? order : COMPARE(x->span.first, y->span.first);
    return order ? order : COMPARE(x->index, y->index);
}

/* Each CPU's buffer is drained in turn, so consecutive files can overlap a little. */
static bool continues(const struct run_file *earlier, const struct run_file *later)
{
    u64 middle = earlier->span.first + (earlier->span.last - earlier->span.first) / 2;
    return earlier->signature && earlier->signature == later->signature &&
           earlier->kernel_address == later->kernel_address && earlier->span.first &&
           !later->launches_workload && later->span.first > middle;
}

struct sampled_span *find_spans_of_runs(const text_list *paths)
{
    size_t count = paths->count;
    struct sampled_span *spans = NEW_ARRAY(struct sampled_span, count);
    struct run_file *files = NEW_ARRAY(struct run_file, count);
    for (size_t i = 0; count > 1 && i < count; i++) {
        files[i].index = i;
        inspect(&files[i], paths->items[i], false);
    }
    sort_items(files, count, sizeof *files, compare_files, NULL);
    for (size_t i = 0; i < count; i++) {
        u64 signature = files[i].signature;
        if (signature && ((i && files[i - 1].signature == signature) ||
                          (i + 1 < count && files[i + 1].signature == signature)))
            inspect(&files[i], paths->items[files[i].index], true);
    }

    sort_items(files, count, sizeof *files, compare_files, NULL);
    for (size_t first = 0, end; first < count; first = end) {
        struct sampled_span run = files[first].span;
        for (end = first + 1; end < count && continues(&files[end - 1], &files[end]); end++)
            run.last = MAX(run.last, files[end].span.last);
        for (size_t i = first; end - first > 1 && i < end; i++)
            spans[files[i].index] = run;
    }
    free(files);
    return spans;
}
