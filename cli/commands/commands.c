#include "cli/commands/commands.h"

#include "base/x86.h"
#include "cli/commands/palette_file.h"
#include "cli/terminal/messages.h"
#include "exporters/branches.h"
#include "exporters/folded.h"
#include "exporters/info/info.h"
#include "exporters/pprof/pprof.h"
#include "exporters/stats/stats.h"
#include "profile/analysis/edges.h"

static unsigned name_details(const struct request *request)
{
    return name_style_details(&request->name_style);
}

static unsigned pprof_details(const struct request *request)
{
    return PPROF_DETAILS | (request->cpu_labels ? DETAIL_CPU : 0);
}

static unsigned stats_details(const struct request *request)
{
    return STATS_DETAILS | stats_keys_details(&request->keys) | part_kind_details(request->across);
}

static unsigned info_details(const struct request *request)
{
    (void)request;
    return DETAIL_PID;
}

static unsigned branches_details(const struct request *request)
{
    return BRANCHES_DETAILS | DETAIL_NO_CALLERS |
           (stats_keys_have(&request->keys, KEY_ADDRESS) ? DETAIL_ADDRESSES : 0);
}

static unsigned chains_details(const struct request *request)
{
    return CHAINS_DETAILS | (transforms_have_filters(&request->transforms) ? DETAIL_BRANCH_LOG : 0);
}

static unsigned trace_details(const struct request *request)
{
    (void)request;
    return 0;
}

static unsigned report_details(const struct request *request)
{
    (void)request;
    return REPORT_DETAILS;
}

static unsigned heatmap_details(const struct request *request)
{
    return HEAT_DETAILS | (transforms_have_filters(&request->transforms) ? 0 : DETAIL_NO_CALLERS);
}

static struct error *write_folded(const struct export_args *args)
{
    if (!args->request->quiet)
        log_about_roots(args->request, args->selection);
    export_folded(args->out, args->selection, args->request->name_style, args->request->load.pool);
    return NULL;
}

static struct error *write_flamegraph(const struct export_args *args)
{
    const struct request *request = args->request;
    struct color_memory memory = {0};
    struct flamegraph_options options = request->flamegraph;
    options.change = request->change;
    options.color_memory = request->keeps_palette ? &memory : NULL;
    struct error *error = request->keeps_palette ? palette_file_read(&memory) : NULL;
    if (!error && !request->quiet)
        log_about_roots(request, args->selection);
    if (!error)
        export_flamegraph(args->out, args->selection, &request->name_style, &options);
    if (!error && request->keeps_palette)
        error = palette_file_write(&memory);
    color_memory_deinit(&memory);
    return error;
}

static struct error *write_pprof(const struct export_args *args)
{
    enum pprof_dialect dialect =
        args->request->as_perf_to_profile ? PPROF_PERF_TO_PROFILE : PPROF_TRUE_UNITS;
    export_pprof(args->out, args->selection, dialect, args->request->load.pool);
    return NULL;
}

static struct error *write_stats(const struct export_args *args)
{
    const struct request *request = args->request;
    struct stats_options options = {&request->keys, request->change, request->across};
    return export_stats(args->out, args->selection, args->selection_count, &options,
                        &request->layout);
}

static struct error *write_info(const struct export_args *args)
{
    export_info(args->out, args->profile, args->selection, &args->request->layout);
    return NULL;
}

static struct error *check_branches(const struct request *request,
                                    const struct selection *selection)
{
    bool were_recorded = selection_event(selection)->has_branch_stacks;
    if (!selection_has_branches(selection) && were_recorded &&
        transforms_have_filters(&request->transforms))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "no branches match the filters; `perfconv stats` lists the functions");
    if (!selection_has_branches(selection))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "the samples of %s have no branch stacks; on a CPU that keeps them, "
                            "use `perf record -b`, `-j any_call,any_ret` or `--call-graph lbr`",
                            selection->name);
    return NULL;
}

static struct error *write_branches(const struct export_args *args)
{
    if (!x86_is_known() && !args->request->quiet)
        log_message(
            "warning: this perfconv was built without Zydis, so it cannot tell kinds of branch "
            "from x86 code; record with -j any,save_type");
    export_branches(args->out, args->selection, stats_keys_have(&args->request->keys, KEY_ADDRESS),
                    &args->request->layout);
    return NULL;
}

static struct error *check_chains(const struct request *request, const struct selection *selection)
{
    (void)request;
    if (selection_lost_all_chains(selection))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "no chains match the filters; `perfconv chains --by function` lists "
                            "the functions");
    return NULL;
}

static struct error *write_chains(const struct export_args *args)
{
    const struct request *request = args->request;
    if (!selection_had_branches(args->selection) && !request->quiet)
        log_message(
            "there are no branch stacks, so the chains are call stacks, and the cycles their "
            "periods");
    struct chains_options options = {stats_keys_have(&request->keys, KEY_FUNCTION),
                                     request->keys.only_unmatched, .part = request->part};
    export_chains(args->out, args->selection, &options, &request->layout);
    return NULL;
}

static struct error *check_heatmap(const struct request *request, const struct selection *selection)
{
    (void)request;
    if (!selection_has_addresses(selection))
        return error_create(ERROR_INPUT, profile_inputs_name(selection->profile),
                            "it has no addresses to draw; use the recording that it was made from");
    return NULL;
}

static struct error *write_heatmap(const struct export_args *args)
{
    const struct request *request = args->request;
    enum stats_key key = request->keys.list[0];
    struct heatmap_options options = {request->cell_size, key == KEY_ADDRESS  ? HEAT_CELLS
                                                          : key == KEY_OBJECT ? HEAT_OBJECTS
                                                                              : HEAT_FUNCTIONS};
    export_heatmap(args->out, args->selection, &options, &request->layout);
    return NULL;
}

const struct command commands[COMMAND_COUNT] = {
    [COMMAND_FOLDED] =
        {
            .name = "folded",
            .summary = "folded stacks, a line for each: comm;root;...;leaf WEIGHT",
            .examples = "  perfconv folded > out.folded\n"
                        "  perfconv folded --tid --all --weight samples a.data b.data\n",
            .extension = "folded",
            .details = name_details,
            .write = write_folded,
        },
    [COMMAND_FLAMEGRAPH] =
        {
            .name = "flamegraph",
            .summary = "an interactive SVG",
            .examples = "  perfconv flamegraph -o app.svg\n"
                        "  perf record -g -o - ./app | perfconv flamegraph --title 'My app'\n"
                        "  perfconv flamegraph --flamechart --time 2,3\n"
                        "  perfconv flamegraph --base old.data new.data -o change.svg\n",
            .terminal_file = "flamegraph.svg",
            .extension = "svg",
            .details = name_details,
            .write = write_flamegraph,
        },
    [COMMAND_PPROF] =
        {
            .name = "pprof",
            .summary = "a gzipped profile.proto, with names, for pprof",
            .examples = "  perfconv pprof -o app.pb.gz && pprof -top app.pb.gz\n",
            .terminal_file = "profile.pb.gz",
            .extension = "pb.gz",
            .shows_all_events = true,
            .details = pprof_details,
            .write = write_pprof,
        },
    [COMMAND_STATS] =
        {
            .name = "stats",
            .summary = "each function's cost and call chains, as a table, CSV or JSON",
            .examples = "  perfconv stats --top 10\n"
                        "  perfconv stats --function '^parse$'\n"
                        "  perfconv stats --by comm,object -o costs.csv\n"
                        "  perfconv stats --event instructions --per cycles\n"
                        "  perfconv stats --base old.data new.data --fail-if 'growth>5%'\n",
            .takes_several_events = true,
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
    [COMMAND_BRANCHES] =
        {
            .name = "branches",
            .summary = "the hot and the mispredicted edges in branch stacks",
            .examples = "  perf record -b ./app && perfconv branches\n"
                        "  perfconv branches --by address -o edges.csv\n",
            .keys = BIT(KEY_FUNCTION) | BIT(KEY_ADDRESS),
            .key_names = "function or address",
            .refused_grains = BIT(GRAIN_LINE),
            .details = branches_details,
            .check = check_branches,
            .write = write_branches,
        },
    [COMMAND_CHAINS] =
        {
            .name = "chains",
            .summary = "how categories of function share the chains of calls and returns",
            .examples = "  perf record -j any_call,any_ret ./app && perfconv chains -o chains.svg\n"
                        "  perfconv chains --categories keywords/ --unmatched\n",
            .keys = BIT(KEY_CATEGORY) | BIT(KEY_FUNCTION),
            .key_names = "function or category",
            .default_key = KEY_CATEGORY,
            .chart_file = "chains.svg",
            .refused_grains = BIT(GRAIN_LINE) | BIT(GRAIN_ADDRESS),
            .details = chains_details,
            .check = check_chains,
            .write = write_chains,
        },
    [COMMAND_TRACE] =
        {
            .name = "trace",
            .summary = "the calls, instructions or packets of an Intel PT trace",
            .examples = "  perf record -e intel_pt//u ./app && perfconv trace | less\n"
                        "  perfconv trace --instructions --time 1.5,1.501\n",
            .streams = true,
            .details = trace_details,
        },
    [COMMAND_HEATMAP] =
        {
            .name = "heatmap",
            .summary = "a picture of the code that ran, with its working set",
            .examples = "  perfconv heatmap -o code.svg\n"
                        "  perfconv heatmap --by function -o working-set.csv\n",
            .keys = BIT(KEY_ADDRESS) | BIT(KEY_OBJECT) | BIT(KEY_FUNCTION),
            .key_names = "address, object or function",
            .default_key = KEY_ADDRESS,
            .chart_file = "heatmap.svg",
            .default_format = FORMAT_SVG,
            .details = heatmap_details,
            .check = check_heatmap,
            .write = write_heatmap,
        },
    [COMMAND_REPORT] =
        {
            .name = "report",
            .summary = "one HTML page that explores and compares recordings",
            .examples = "  perfconv report --source -o report.html\n"
                        "  perfconv report old.data new.data -o change.html\n"
                        "  perfconv report rank*.data --base rank0.data -o ranks.html\n",
            .terminal_file = "report.html",
            .extension = "html",
            .shows_all_events = true,
            .details = report_details,
        },
    [COMMAND_BATCH] =
        {
            .name = "batch",
            .summary = "several formats for each of many inputs",
            .examples =
                "  perfconv batch --to folded,flamegraph,pprof,stats -d out night/*.data\n"
                "  find . -name perf.data | perfconv batch --to pprof -d out --files-from -\n"
                "  perfconv batch --update --to stats --format json -d out *.data\n",
        },
};
