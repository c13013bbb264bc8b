#include "cli/commands.h"

#include "base/file.h"
#include "cli/output.h"
#include "exporters/folded.h"
#include "exporters/info.h"
#include "exporters/pprof/pprof.h"
#include "exporters/stats.h"

#include <errno.h>

#define PALETTE_FILE "palette.map"
#define PALETTE_FILE_LIMIT (256 * MIB)

static unsigned label_details(const struct request *request)
{
    return label_style_details(&request->labels);
}

static unsigned pprof_details(const struct request *request)
{
    return PPROF_DETAILS | (request->cpu_labels ? DETAIL_CPU : 0);
}

static unsigned stats_details(const struct request *request)
{
    return stats_keys_details(&request->keys);
}

static unsigned info_details(const struct request *request)
{
    (void)request;
    return DETAIL_PID;
}

static struct error *write_folded(const struct assignment *job)
{
    export_folded(job->out, job->selection, job->request->labels);
    return NULL;
}

static struct error *read_palette_file(struct color_memory *memory)
{
    struct out text = {0};
    int failure = file_read_whole(PALETTE_FILE, &text, PALETTE_FILE_LIMIT);
    size_t bad_line = failure ? 0 : color_memory_parse(memory, &text);
    out_deinit(&text);
    if (bad_line)
        return error_create(ERROR_INPUT, PALETTE_FILE,
                            "line %zu is not \"NAME->rgb(R,G,B)\"; mend it, or remove the file",
                            bad_line);
    return failure && failure != ENOENT ? error_from_errno(PALETTE_FILE, "read it", failure) : NULL;
}

static struct error *write_palette_file(const struct color_memory *memory)
{
    struct output output;
    struct error *error = output_open(&output, PALETTE_FILE, false);
    if (!error)
        color_memory_write(memory, output_begin(&output));
    return output_close(&output, error);
}

static struct error *write_flamegraph(const struct assignment *job)
{
    const struct request *request = job->request;
    struct color_memory memory = {0};
    struct flamegraph_options options = request->flamegraph;
    options.color_memory = request->keeps_palette ? &memory : NULL;
    struct error *error = request->keeps_palette ? read_palette_file(&memory) : NULL;
    if (!error)
        export_flamegraph(job->out, job->selection, &request->labels, &options);
    if (!error && request->keeps_palette)
        error = write_palette_file(&memory);
    color_memory_deinit(&memory);
    return error;
}

static struct error *write_pprof(const struct assignment *job)
{
    enum pprof_dialect dialect =
        job->request->as_perf_to_profile ? PPROF_PERF_TO_PROFILE : PPROF_TRUE_UNITS;
    export_pprof(job->out, job->selection, dialect, job->request->load.pool);
    return NULL;
}

static struct error *write_stats(const struct assignment *job)
{
    export_stats(job->out, job->selection, &job->request->keys, &job->request->layout);
    return NULL;
}

static struct error *write_info(const struct assignment *job)
{
    export_info(job->out, job->profile, job->selection, &job->request->layout);
    return NULL;
}

const struct command commands[COMMAND_COUNT] = {
    [COMMAND_FOLDED] =
        {
            .name = "folded",
            .summary = "folded stacks, a line for each: comm;root;...;leaf WEIGHT",
            .examples = "  perfconv folded > out.folded\n"
                        "  perfconv folded --tid --all --weight samples a.data b.data\n",
            .details = label_details,
            .write = write_folded,
        },
    [COMMAND_FLAMEGRAPH] =
        {
            .name = "flamegraph",
            .summary = "an interactive SVG",
            .examples = "  perfconv flamegraph -o app.svg\n"
                        "  perf record -g -o - ./app | perfconv flamegraph --title 'My app'\n"
                        "  perfconv flamegraph --flamechart --time 2,3\n",
            .terminal_file = "flamegraph.svg",
            .details = label_details,
            .write = write_flamegraph,
        },
    [COMMAND_PPROF] =
        {
            .name = "pprof",
            .summary = "a gzipped profile.proto, with names, for pprof",
            .examples = "  perfconv pprof -o app.pb.gz && pprof -top app.pb.gz\n",
            .terminal_file = "profile.pb.gz",
            .shows_all_events = true,
            .details = pprof_details,
            .write = write_pprof,
        },
    [COMMAND_STATS] =
        {
            .name = "stats",
            .summary = "self and total cost of each function, as a table, CSV or JSON",
            .examples = "  perfconv stats --top 10\n"
                        "  perfconv stats --by comm,object -o costs.csv\n",
            .details = stats_details,
            .write = write_stats,
        },
    [COMMAND_INFO] =
        {
            .name = "info",
            .summary = "what a recording holds, and how complete it is",
            .examples = "  perfconv info\n"
                        "  perfconv info --format json --fail-if 'unnamed>5%'\n",
            .shows_all_events = true,
            .describes = true,
            .details = info_details,
            .write = write_info,
        },
};
