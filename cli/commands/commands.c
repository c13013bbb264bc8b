#include "cli/commands/commands.h"

#include "cli/commands/annotate.h"
#include "cli/commands/conditions.h"
#include "cli/commands/convert.h"
#include "cli/commands/exporters.h"
#include "cli/commands/pgo.h"
#include "cli/commands/report.h"
#include "cli/commands/viewers.h"
#include "exporters/callgrind/callgrind.h"

static void plan_folded(struct options *options)
{
    name_style_plan(&options->exporter.name_style, &options->spec.load.plan);
}

static struct error *check_flamegraph_options(const struct options *options)
{
    return options->bases.count && options->selection.per
               ? usage_error("--base and --per both set the colours; choose one")
               : NULL;
}

static void plan_flamegraph(struct options *options)
{
    struct name_style *style = &options->exporter.name_style;
    style->categories |= options->categories != NULL;
    style->states = !style->categories && !options->exporter.flamegraph.palette &&
                    !options->exporter.keeps_palette;
    name_style_plan(style, &options->spec.load.plan);
}

static struct error *check_pprof_options(const struct options *options)
{
    return options->exporter.labels.count > GROUPED_KEY_LIMIT
               ? usage_error("--label can be given %d times at most", GROUPED_KEY_LIMIT)
               : NULL;
}

static struct error *check_pprof(const struct options *options, const struct selection *selection)
{
    struct error *error = NULL;
    vec_foreach (key, &options->exporter.labels)
        error = error ? error : profile_check_label(selection->profile, *key, "--label", NULL);
    return error;
}

/* For the outputs that add up the cost of each function by its name. */
static void plan_waker_marks(struct options *options)
{
    options->spec.transforms.renaming.marks_wakers = options->spec.load.plan.frames.wakers;
}

static void plan_pprof(struct options *options)
{
    plan_waker_marks(options);
    struct load_plan *plan = &options->spec.load.plan;
    plan->labels.all = plan->events.all = true;
    plan->frames.sampled_addresses = plan->frames.lines = true;
    options->spec.load.allows_compact_rows = !options->conditions.count;
    if (options->exporter.cpu_labels)
        load_plan_add_label(plan, CPU_KEY);
    for (size_t i = 0; i < MIN(options->exporter.labels.count, GROUPED_KEY_LIMIT); i++)
        load_plan_add_label(plan, options->exporter.labels.items[i]);
}

static void plan_callgrind(struct options *options)
{
    plan_waker_marks(options);
    callgrind_plan(&options->spec.load.plan);
}

static void plan_stats(struct options *options)
{
    struct load_plan *plan = &options->spec.load.plan;
    plan->branches.edges = plan->events.calls = true; /* both tell how often a function is called */
    plan_waker_marks(options);
    stats_keys_plan(&options->exporter.keys, plan);
    part_rule_plan((struct part_rule){.kind = options->exporter.across}, plan);
    if (options_weigh_by_duration(&options->spec.load))
        load_plan_add_label(plan, DURATION_KEY);
}

static void plan_info(struct options *options)
{
    load_plan_add_label(&options->spec.load.plan, PID_KEY);
    options->spec.load.plan.events.derived = true;
}

static void plan_branch_stacks(struct load_plan *plan)
{
    plan->branches.edges = true;
    plan->events.prefers_branch_stacks = true;
    plan->frames.no_callers_from_branches = true;
}

static void plan_branches(struct options *options)
{
    struct load_plan *plan = &options->spec.load.plan;
    plan_branch_stacks(plan);
    plan->branches.traced_edges = plan->frames.lines = plan->frames.leaves_only = true;
    stats_keys_plan(&options->exporter.keys, plan);
    plan->frames.instructions = false;
    options->spec.transforms.only_branches = true;
}

static void plan_chains(struct options *options)
{
    struct profile_spec *spec = &options->spec;
    plan_branch_stacks(&spec->load.plan);
    spec->load.plan.branches.chains = true;
    spec->load.plan.branches.log = transforms_have_filters(&spec->transforms);
    spec->categorizes = spec->shows_chains = true;
}

static void plan_trace(struct options *options)
{
    options->spec.load.symbols.inlines = false;
    options->spec.load.lists_simple_names = options->spec.transforms.renaming.simplifies;
}

/* The picture has only real functions, but a filter may name a caller or an inlined function. */
static void plan_heatmap(struct options *options)
{
    struct load_options *load = &options->spec.load;
    load_plan_add_addresses(&load->plan);
    load->plan.frames.instructions = true;
    if (!transforms_have_filters(&options->spec.transforms)) {
        load->plan.frames.leaves_only = true;
        load->symbols.inlines = false;
    }
}

static struct error *check_report_options(const struct options *options)
{
    if (options->bases.count > 1)
        return usage_error("`report` takes just one --base, because it does not merge inputs");
    if (conditions_need_baseline(options))
        return usage_error("`report` does not support --fail-if growth; use `perfconv stats "
                           "--base` for that check");
    return NULL;
}

/* Here --base names one of the jobs, and is not loaded into the profiles of the others. */
static void plan_report(struct options *options)
{
    plan_waker_marks(options);
    report_plan(&options->spec.load.plan);
    options->spec.load.allows_compact_rows = !options->conditions.count;
    options->spec.categorizes = true;
    options->spec.bases = (text_list){0};
    options->log.names_input |= options->inputs.count + options->bases.count > 1;
}

const struct command commands[COMMAND_COUNT] = {
    [COMMAND_FOLDED] =
        {
            .name = "folded",
            .summary = "folded stacks, one per line: comm;root;...;leaf COUNT",
            .examples = "  perfconv folded > out.folded\n"
                        "  perfconv folded --tid --all --weight samples a.data b.data\n",
            .extension = "folded",
            .writes_full_stacks = true,
            .plan = plan_folded,
            .write = write_folded,
        },
    [COMMAND_FLAMEGRAPH] =
        {
            .name = "flamegraph",
            .summary = "an interactive flamegraph, as SVG",
            .examples = "  perfconv flamegraph -o app.svg\n"
                        "  perf record -g -o - ./app | perfconv flamegraph --title 'My app'\n"
                        "  perfconv flamegraph --flamechart --time 2,3\n"
                        "  perfconv flamegraph --base old.data new.data -o change.svg\n",
            .terminal_file = "flamegraph.svg",
            .extension = "svg",
            .draws_stacks = true,
            .check_options = check_flamegraph_options,
            .plan = plan_flamegraph,
            .write = write_flamegraph,
        },
    [COMMAND_PPROF] =
        {
            .name = "pprof",
            .summary = "a symbolized profile for pprof (gzipped profile.proto)",
            .examples = "  perfconv pprof -o app.pb.gz && pprof -top app.pb.gz\n",
            .terminal_file = "profile.pb.gz",
            .extension = "pb.gz",
            .shows_all_events = true,
            .is_binary = true,
            .writes_full_stacks = true,
            .check_options = check_pprof_options,
            .plan = plan_pprof,
            .check = check_pprof,
            .write = write_pprof,
        },
    [COMMAND_CALLGRIND] =
        {
            .name = "callgrind",
            .summary = "a callgrind file with the cost of lines and calls, for KCachegrind",
            .examples = "  perfconv callgrind -o callgrind.out.app\n",
            .terminal_file = "callgrind.out",
            .extension = "callgrind",
            .shows_all_events = true,
            .refused_granularities = BIT(GRANULARITY_ADDRESS),
            .plan = plan_callgrind,
            .write = write_callgrind,
        },
    [COMMAND_PGO] =
        {
            .name = "pgo",
            .summary = "a profile for profile-guided optimization with Go, LLVM or BOLT",
            .examples = "  perf record -g ./app && perfconv pgo --for go -o default.pgo\n"
                        "  perf record -j any,u ./app && perfconv pgo --for llvm -o app.counts\n"
                        "  perfconv pgo --for bolt -o app.preagg\n",
            .terminal_file = "profile.pgo",
            .extension = "pgo",
            .is_binary = true,
            .writes_full_stacks = true,
            .check_options = check_pgo_options,
            .plan = plan_pgo,
            .check = check_pgo,
            .write = write_pgo,
        },
    [COMMAND_STATS] =
        {
            .name = "stats",
            .summary = "the cost of each function, as a table, CSV, JSON or Markdown",
            .examples = "  perfconv stats --top 10\n"
                        "  perfconv stats --function '^parse$'\n"
                        "  perfconv stats --by comm,object -o costs.csv\n"
                        "  perfconv stats --event instructions --per cycles\n"
                        "  perfconv stats --base old.data new.data --fail-if 'growth>5%'\n",
            .takes_several_events = true,
            .plan = plan_stats,
            .write = write_stats,
        },
    [COMMAND_ANNOTATE] =
        {
            .name = "annotate",
            .summary = "the source or disassembly of hot functions, with each line's cost",
            .examples = "  perfconv annotate\n"
                        "  perfconv annotate --hide '^/usr/|kallsyms'   # only your own code\n"
                        "  perfconv annotate --function '^parse$' --asm\n"
                        "  perfconv annotate --base old.data new.data\n",
            .takes_several_events = true,
            .plan = plan_annotate,
            .load_and_write = write_annotate,
        },
    [COMMAND_INFO] =
        {
            .name = "info",
            .summary = "a summary of a recording, and why any names or callers are missing",
            .examples = "  perfconv info\n"
                        "  perfconv info --format json --fail-if 'unnamed>5%'\n",
            .shows_all_events = true,
            .describes = true,
            .plan = plan_info,
            .write = write_info,
        },
    [COMMAND_BRANCHES] =
        {
            .name = "branches",
            .summary = "the most taken and most mispredicted branches (perf record -b)",
            .examples = "  perf record -b ./app && perfconv branches\n"
                        "  perfconv branches --by address -o edges.csv\n",
            .keys = BIT(KEY_FUNCTION) | BIT(KEY_ADDRESS) | BIT(KEY_LABEL),
            .key_names = "function or address, and any labels",
            .refused_granularities = BIT(GRANULARITY_LINE),
            .plan = plan_branches,
            .check = check_branches,
            .write = write_branches,
        },
    [COMMAND_CHAINS] =
        {
            .name = "chains",
            .summary = "the cost and the order of categories of code, such as allocation",
            .examples = "  perf record -j any_call,any_ret ./app && perfconv chains -o chains.svg\n"
                        "  perfconv chains --categories keywords/ --unmatched\n",
            .keys = BIT(KEY_CATEGORY) | BIT(KEY_FUNCTION),
            .key_names = "function or category; to select samples by a label, use --where",
            .default_key = KEY_CATEGORY,
            .chart_file = "chains.svg",
            .refused_granularities = BIT(GRANULARITY_LINE) | BIT(GRANULARITY_ADDRESS),
            .writes_full_stacks = true,
            .plan = plan_chains,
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
            .plan = plan_trace,
            .load_and_write = stream_traces,
        },
    [COMMAND_HEATMAP] =
        {
            .name = "heatmap",
            .summary = "a heat map of the code that ran, and the size of its working set",
            .examples = "  perfconv heatmap -o code.svg\n"
                        "  perfconv heatmap --by function -o working-set.csv\n",
            .keys = BIT(KEY_ADDRESS) | BIT(KEY_OBJECT) | BIT(KEY_FUNCTION),
            .key_names = "address, object or function; to select samples by a label, use --where",
            .default_key = KEY_ADDRESS,
            .chart_file = "heatmap.svg",
            .default_format = FORMAT_SVG,
            .plan = plan_heatmap,
            .check = check_heatmap,
            .write = write_heatmap,
        },
    [COMMAND_REPORT] =
        {
            .name = "report",
            .summary = "an interactive HTML page for exploring and comparing recordings",
            .examples = "  perfconv report --source -o report.html\n"
                        "  perfconv report old.data new.data -o change.html\n"
                        "  perfconv report rank*.data --base rank0.data -o ranks.html\n",
            .terminal_file = "report.html",
            .extension = "html",
            .shows_all_events = true,
            .writes_full_stacks = true,
            .check_options = check_report_options,
            .plan = plan_report,
            .load_and_write = write_report,
        },
    [COMMAND_FIREFOX] =
        {
            .name = "firefox",
            .summary = "a profile for the Firefox Profiler, with a track for each thread",
            .examples = "  perfconv firefox -o app.json.gz\n",
            .terminal_file = "profile.json.gz",
            .extension = "json.gz",
            .is_binary = true,
            .draws_stacks = true,
            .refused_granularities = BIT(GRANULARITY_LINE) | BIT(GRANULARITY_ADDRESS),
            .plan = plan_firefox,
            .write = write_firefox,
        },
    [COMMAND_PERFETTO] =
        {
            .name = "perfetto",
            .summary = "a Perfetto trace of calls, stack samples and thread states",
            .examples = "  perfconv perfetto -o app.pftrace\n",
            .terminal_file = "trace.pftrace",
            .extension = "pftrace",
            .is_binary = true,
            .shows_all_events = true,
            .writes_full_stacks = true,
            .refused_granularities = BIT(GRANULARITY_LINE) | BIT(GRANULARITY_ADDRESS),
            .check_options = check_perfetto_options,
            .plan = plan_perfetto,
            .check = check_perfetto,
            .write = write_perfetto,
        },
    [COMMAND_BATCH] =
        {
            .name = "batch",
            .summary = "one or more output files for each of many inputs",
            .examples =
                "  perfconv batch --to folded,flamegraph,pprof,stats -d out night/*.data\n"
                "  find . -name perf.data | perfconv batch --to pprof -d out --files-from -\n"
                "  perfconv batch --update --to stats --format json -d out *.data\n",
            .is_batch = true,
        },
};
