#include "cli/args/option_table.h"

#include "base/text.h"
#include "cli/args/values.h"
#include "cli/commands/commands.h"

#define ALL (BIT(COMMAND_COUNT) - 1)
#define FLAMEGRAPH BIT(COMMAND_FLAMEGRAPH)
#define STACKS (BIT(COMMAND_FOLDED) | FLAMEGRAPH)
#define PPROF BIT(COMMAND_PPROF)
#define CALLGRIND BIT(COMMAND_CALLGRIND)
#define PGO BIT(COMMAND_PGO)
#define STATS BIT(COMMAND_STATS)
#define ANNOTATE BIT(COMMAND_ANNOTATE)
#define BRANCHES BIT(COMMAND_BRANCHES)
#define CHAINS BIT(COMMAND_CHAINS)
#define TRACE BIT(COMMAND_TRACE)
#define HEATMAP BIT(COMMAND_HEATMAP)
#define REPORT BIT(COMMAND_REPORT)
#define PERFETTO BIT(COMMAND_PERFETTO)
#define VIEWERS (BIT(COMMAND_FIREFOX) | PERFETTO)
#define BATCH BIT(COMMAND_BATCH)
#define TABLES (STATS | BIT(COMMAND_INFO) | BRANCHES | CHAINS | HEATMAP)
#define PROFILED (ALL & ~TRACE)
#define ROOTED (STACKS | PPROF | CALLGRIND | VIEWERS | STATS)
#define COMPARED (STACKS | STATS | ANNOTATE)
#define TRANSFORMED (ROOTED | BRANCHES | CHAINS)
#define CATEGORIZED (FLAMEGRAPH | STATS | CHAINS | REPORT)
#define FOCUSED (TRANSFORMED | ANNOTATE | HEATMAP | REPORT | PGO)

#define INTO(setter, member) setter, offsetof(struct options, member)
#define FLAG(member) INTO(set_flag, member)
#define TEXT(member) INTO(set_text, member)
#define TEXTS(member) INTO(add_text, member)
#define AMOUNT(member) INTO(set_amount, member)
#define BY(setter) setter, 0
#define REFUSED NULL, 0
#define HEADING(for_commands, text)                \
    {                                              \
        .commands = (for_commands), .help = (text) \
    }

#define EVENT_HELP                                                                              \
    "show this event, given by name or by its index (from 0) in `perfconv info` (default: the " \
    "first event with samples); if context switches were recorded, off-cpu is the time that "   \
    "threads spent waiting, and wall is their waiting and running time"
#define FAIL_IF_HELP                                                                            \
    "exit with status 4 if CONDITION is met; may be repeated; the conditions are 'unnamed>N%' " \
    "(frames without names), 'truncated>N%' (truncated stacks)"

/* clang-format off */
const struct option option_table[] = {
    HEADING(ALL, "Input and output"),
    {"input", 'i', "FILE", ALL, TEXTS(inputs),
     "read FILE, which you can also name without -i; - is standard input"},
    {"output", 'o', "FILE", ALL & ~BATCH, TEXT(output), "write to FILE instead of standard output"},
    {"files-from", 0, "FILE", BATCH, TEXTS(batch.lists),
     "read the paths of more inputs from FILE, one per line or as `find -print0` writes them; - "
     "is standard input"},
    {"to", 0, "COMMANDS", BATCH, BY(add_formats),
     "run these commands on each input: a comma-separated list of {folded, flamegraph, pprof, "
     "stats, annotate, info, branches, chains, heatmap, callgrind, pgo, report, firefox or "
     "perfetto}; you can give their options too"},
    {"directory", 'd', "DIR", BATCH, TEXT(batch.directory),
     "write the outputs to DIR, creating it if needed"},
    {"update", 0, NULL, BATCH, FLAG(batch.updates), "skip the inputs whose outputs are up to date"},
    {"event", 'e', "NAME", PROFILED & ~(STATS | ANNOTATE), TEXTS(selection.events), EVENT_HELP},
    {"event", 'e', "NAME", STATS | ANNOTATE, TEXTS(selection.events),
     EVENT_HELP "; repeat it to show several events"},
    {"event-filter", 0, "NAME", PROFILED, TEXTS(selection.events), NULL},
    {"per", 0, "NAME", FLAMEGRAPH | STATS | ANNOTATE | REPORT, TEXT(selection.per),
     "show the ratio of --event to this event, such as instructions per cycle"},
    {"weight", 0, "KIND", PROFILED, BY(set_weight),
     "add up {period} (default), {samples}, {duration} (from an entry event to its exit), "
     "{latency} (from perf mem), or a tracepoint field such as len"},
    {"wakers", 0, NULL, ROOTED | REPORT, FLAG(spec.load.plan.frames.wakers),
     "extend each blocked thread's stack with the stack of its waker; this needs the event "
     "sched:sched_waking, and makes off-cpu the default event"},
    {"counts", 0, "N", PROFILED, BY(set_counts),
     "say whether each line of folded input ends in {1 or 2} counts (default: detect it)"},

    HEADING(ALL, "Filters"),
    {"pids", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.pids),
     "keep only these process IDs, such as 12,40-43"},
    {"tids", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.tids), "keep only these thread IDs"},
    {"comms", 0, "LIST", ALL, BY(add_comms),
     "keep only threads with these names, which may be shell patterns such as 'worker-*'"},
    {"cpus", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.cpus),
     "keep only these CPUs, such as 0,4-7"},
    {"where", 0, "CONDITION", ALL, BY(add_where),
     "keep only samples whose cpu, cgroup, state, tracepoint field or other label meets CONDITION, "
     "such as 'cpu<4' or 'cgroup~docker'; the "
     "operators are = != < <= > >= and ~ (regular expression); may be repeated"},
    {"time", 0, "START,END", ALL, BY(set_time),
     "keep only this time range, in seconds from the first sample (1.5,3) or in percent "
     "(50%,100%); either end may be left out"},

    HEADING(FOCUSED, "Transforms"),
    {"focus", 0, "REGEX", FOCUSED, INTO(add_pattern, spec.transforms.filters[FILTER_FOCUS]),
     "keep only stacks that have a matching frame; REGEX is tried on each frame's function, "
     "source file and binary"},
    {"ignore", 0, "REGEX", FOCUSED, INTO(add_pattern, spec.transforms.filters[FILTER_IGNORE]),
     "drop stacks that have a matching frame"},
    {"hide", 0, "REGEX", TRANSFORMED | ANNOTATE | REPORT | PGO,
     INTO(add_pattern, spec.transforms.filters[FILTER_HIDE]),
     "remove matching frames, and charge their cost to their callers"},
    {"show", 0, "REGEX", TRANSFORMED | ANNOTATE | REPORT | PGO,
     INTO(add_pattern, spec.transforms.filters[FILTER_SHOW]),
     "remove all frames that do not match"},
    {"show-from", 0, "REGEX", ROOTED | CHAINS | REPORT,
     INTO(add_pattern, spec.transforms.filters[FILTER_SHOW_FROM]),
     "start each stack at its outermost matching frame, and drop stacks that have no match"},
    {"rename", 0, "REGEX=TEXT", FOCUSED, BY(add_rename),
     "replace REGEX with TEXT in function names, where \\1 is the first group; may be repeated"},
    {"collapse-recursion", 0, NULL, ROOTED | CHAINS | REPORT,
     FLAG(spec.transforms.collapses_recursion),
     "merge recursive calls, so that a;b;a;b;b;c becomes a;b;c"},
    {"granularity", 0, "UNIT", ROOTED & ~(CALLGRIND | VIEWERS), BY(set_granularity),
     "show one frame per {function, line, object} (binary) or {address}"},
    {"granularity", 0, "UNIT", CALLGRIND, BY(set_granularity),
     "show one frame per {function, line or object} (binary)"},
    {"granularity", 0, "UNIT", VIEWERS, BY(set_granularity),
     "show one frame per {function or object} (binary)"},
    {"granularity", 0, "UNIT", BRANCHES, BY(set_granularity),
     "show each end of a branch as its {function, object} (binary) or {address}"},
    {"granularity", 0, "UNIT", CHAINS, BY(set_granularity),
     "name each branch or frame after its {function or object} (binary)"},
    {"root", 0, "KIND", ROOTED, BY(set_root),
     "choose the first frame of each stack: {thread}, {pool} (the thread's name without digits), "
     "{process, cpu, ancestry} (the process and its parents), {input}, a label such as {cgroup}, "
     "or {none}"},

    HEADING(COMPARED, "Comparing"),
    {"base", 0, "FILE", COMPARED, BY(add_base),
     "compare with this baseline; for several runs, repeat the option or quote a pattern, as in "
     "--base 'old-*.data'"},
    {"normalize", 0, NULL, COMPARED, FLAG(selection.normalizes),
     "scale the baseline to the same total as the input, so that only percentages are compared"},
    {"change", 0, "COST", FLAMEGRAPH, BY(set_change),
     "colour each frame by the change in its {self} (default) or {total} cost"},
    {"change", 0, "COST", STATS, BY(set_change),
     "rank the rows by the change in their {self} (default) or {total} cost"},

    HEADING(STACKS, "Names of threads and frames"),
    {"pid", 0, NULL, STACKS, FLAG(exporter.name_style.pid), "show each thread as comm-PID"},
    {"tid", 0, NULL, STACKS, FLAG(exporter.name_style.tid), "show each thread as comm-PID/TID"},
    {"kernel", 0, NULL, STACKS, FLAG(exporter.name_style.mark_kernel),
     "mark kernel frames with _[k]"},
    {"jit", 0, NULL, STACKS, FLAG(exporter.name_style.mark_jit), "mark JIT frames with _[j]"},
    {"inline", 0, NULL, STACKS, FLAG(exporter.name_style.mark_inlined),
     "mark inlined frames with _[i]"},
    {"all", 0, NULL, STACKS, BY(set_all_marks), "the same as --kernel --jit --inline"},
    {"addrs", 0, NULL, STACKS, FLAG(exporter.name_style.addresses),
     "show the address of each frame that has no symbol"},
    {"srcline", 0, NULL, STACKS, FLAG(exporter.name_style.lines), "add :FILE:LINE to each frame"},
    {"context", 0, NULL, STACKS, FLAG(exporter.name_style.lines), NULL},

    HEADING(FLAMEGRAPH, "The picture"),
    {"title", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.title), "set the title"},
    {"subtitle", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.subtitle), "set the subtitle"},
    {"notes", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.notes),
     "store TEXT in the SVG without displaying it"},
    {"flamechart", 0, NULL, FLAMEGRAPH, FLAG(exporter.name_style.in_time),
     "draw each thread's samples in time order"},
    {"reverse", 0, NULL, FLAMEGRAPH, FLAG(exporter.name_style.reverse),
     "reverse the stacks, so that they merge from the leaf"},
    {"inverted", 0, NULL, FLAMEGRAPH, FLAG(exporter.flamegraph.inverted),
     "draw the root at the top (an icicle graph)"},
    {"width", 0, "PIXELS", FLAMEGRAPH, AMOUNT(exporter.flamegraph.width),
     "set the width of the image (default: fill the window)"},
    {"height", 0, "PIXELS", FLAMEGRAPH, INTO(set_frame_height, exporter.flamegraph.frame_height),
     "set the height of each frame (default: 18)"},
    {"minwidth", 0, "N[%]", FLAMEGRAPH, BY(set_min_width),
     "omit frames narrower than N pixels or N percent (default: omit enough to keep the file "
     "small)"},
    {"fonttype", 0, "FONT", FLAMEGRAPH, TEXT(exporter.flamegraph.font),
     "set the font (default: the system font)"},
    {"fontsize", 0, "PIXELS", FLAMEGRAPH, AMOUNT(exporter.flamegraph.font_size),
     "set the font size (default: 12)"},
    {"fontwidth", 0, "RATIO", FLAMEGRAPH, AMOUNT(exporter.flamegraph.font_width),
     "set the average character width, as a fraction of the font size (default: 0.59)"},
    {"countname", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.count_name),
     "set the unit shown after counts (default: the event's unit)"},
    {"nametype", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.name_type),
     "set the label shown before a frame's name (default: Function:)"},
    {"total", 0, "N", FLAMEGRAPH, INTO(set_large_amount, exporter.flamegraph.total),
     "scale the graph so that its full width is a count of N"},
    {"factor", 0, "N", FLAMEGRAPH, INTO(set_large_amount, exporter.flamegraph.factor),
     "multiply the displayed counts by N"},
    {"colors", 0, "PALETTE", FLAMEGRAPH, BY(set_palette),
     "choose the palette: {kinds} (default: user, kernel, inlined or JIT code), {categories} "
     "(memory allocation, hashing and so on), {" NAMED_PALETTES "}"},
    {"color", 0, "PALETTE", FLAMEGRAPH, BY(set_palette), NULL},
    {"bgcolors", 0, "COLOR", FLAMEGRAPH, BY(set_background),
     "set the background: {yellow, blue, green, grey} or #rrggbb"},
    {"bgcolor", 0, "COLOR", FLAMEGRAPH, BY(set_background), NULL},
    {"hash", 0, NULL, FLAMEGRAPH, BY(set_nothing),
     "has no effect, because colours are never random"},
    {"cp", 0, NULL, FLAMEGRAPH, FLAG(exporter.keeps_palette),
     "keep colours consistent between graphs, by saving them in ./palette.map"},
    {"negate", 0, NULL, FLAMEGRAPH, FLAG(exporter.flamegraph.negate),
     "swap red and blue in a comparison"},
    {"random", 0, NULL, FLAMEGRAPH, REFUSED,
     "colours are never random; choose another palette with --colors"},
    {"nameattr", 0, "FILE", FLAMEGRAPH, REFUSED,
     "frames cannot have links or attributes; to set their colours, use --cp and edit palette.map"},
    {"encoding", 0, "NAME", FLAMEGRAPH, BY(set_encoding), NULL},

    HEADING(REPORT, "The report"),
    {"base", 0, "FILE", REPORT, BY(add_base),
     "compare the other inputs with this one (default: the first input)"},
    {"title", 0, "TEXT", REPORT, TEXT(exporter.flamegraph.title), "set the title"},
    {"source", 0, NULL, REPORT, FLAG(exporter.embeds_source),
     "embed the source code, and the full disassembly of the hottest functions"},
    {"source-map", 0, "FROM=TO", REPORT, BY(add_source_map),
     "the same as --source, but look in directory TO for files that were compiled in FROM; may be "
     "repeated"},
    {"limit", 0, "N", REPORT, BY(set_report_limit),
     "limit the page to about N frames and N timeline samples over all inputs; a smaller N also "
     "keeps fewer instructions and branches (default: 1500000)"},

    HEADING(PPROF, "The profile"),
    {"label", 0, "KEY", PPROF, TEXTS(exporter.labels),
     "add this label, such as a tracepoint field, to the samples; may be repeated"},
    {"cpu-label", 0, NULL, PPROF, FLAG(exporter.cpu_labels), "label each sample with its CPU"},

    HEADING(PGO, "The compiler"),
    {"for", 0, "TOOL", PGO, BY(set_pgo_format),
     "write the profile in the format for {go, llvm or bolt}"},
    {"binary", 0, "FILE", PGO, BY(set_binary),
     "write the profile for this program or library (default: the program with the most samples)"},

    HEADING(PERFETTO, "The trace"),
    {"limit", 0, "N", PERFETTO, BY(set_report_limit),
     "keep only the N longest calls of an Intel PT trace (default: 1000000)"},

    HEADING(TRACE, "What to list"),
    {"calls", 0, NULL, TRACE, BY(set_view),
     "list each call with its time, thread, depth and function (default)"},
    {"instructions", 0, NULL, TRACE, BY(set_view),
     "list each instruction with its address, thread, function and disassembly"},
    {"packets", 0, NULL, TRACE, BY(set_view), "list each packet with its offset, name and payload"},

    HEADING(TABLES, "The table"),
    {"by", 0, "KEYS", STATS, BY(set_keys),
     "group rows by any of {" KEY_NAMES "} or other labels, separated by commas "
     "(default: function)"},
    {"sort", 0, "COST", STATS, BY(set_sort),
     "sort rows by {self} cost (default), or by {total} cost, which includes callees"},
    {"by", 0, "KEYS", BRANCHES, BY(set_keys),
     "group by {function} (default) or {address}, and by any labels, such as tid"},
    {"by", 0, "KEY", CHAINS, BY(set_keys), "group by {category} (default) or {function}"},
    {"by", 0, "KEY", HEATMAP, BY(set_keys),
     "group the CSV by {address} (default: a row for each cell), {object} (binary) or {function}"},
    {"cell", 0, "BYTES", HEATMAP, BY(set_cell_size),
     "set how many bytes of code each cell covers (default: 64, or more if the picture would be "
     "too large)"},
    {"function", 0, "REGEX", STATS, INTO(add_pattern, exporter.keys.functions),
     "show only matching functions, each with its callers, callees and hottest call chains"},
    {"across", 0, "PARTS", STATS, BY(set_across),
     "show each row's minimum, mean and maximum cost across {threads, processes, cpus or inputs}"},
    {"part", 0, "PART", CHAINS, BY(set_part),
     "choose which table to write as CSV: {shares} (default: cost by category), {pairs} (which "
     "category follows which), {curve} (cumulative cost) or {frequent} (the commonest sequences)"},
    {"format", 0, "FORMAT", TABLES & ~(CHAINS | HEATMAP), BY(set_format),
     "write {table, csv, json or markdown} (default: what the extension of -o implies, or else "
     "table)"},
    {"format", 0, "FORMAT", CHAINS, BY(set_format),
     "write {table, csv, json, markdown or svg} (default: what the extension of -o implies, or "
     "else table)"},
    {"format", 0, "FORMAT", HEATMAP, BY(set_format),
     "write {svg, table, csv, json or markdown} (default: what the extension of -o implies, or "
     "else svg)"},
    {"top", 0, "N", TABLES, BY(set_top),
     "show the first N rows, or all rows if N is 0 (default: 30 in a table)"},

    HEADING(ANNOTATE, "The functions"),
    {"function", 0, "REGEX", ANNOTATE, INTO(add_pattern, exporter.keys.functions),
     "show matching functions (default: the three hottest)"},
    {"top", 0, "N", ANNOTATE, BY(set_top), "show only the N hottest functions, or all if N is 0"},
    {"sort", 0, "COST", ANNOTATE, BY(set_sort),
     "sort functions by {self} cost (default), or by {total} cost, which includes callees"},
    {"asm", 0, NULL, ANNOTATE, FLAG(exporter.shows_instructions),
     "show the disassembly, interleaved with the source lines"},
    {"source-map", 0, "FROM=TO", ANNOTATE, BY(add_source_map),
     "look in directory TO for source files that were compiled in FROM; may be repeated"},
    {"format", 0, "FORMAT", ANNOTATE, BY(set_format),
     "write {table, csv, json or markdown} (default: what the extension of -o implies, or else "
     "table)"},

    HEADING(CATEGORIZED, "Categories"),
    {"categories", 0, "PATH", CATEGORIZED, TEXT(categories),
     "sort functions into categories by the rules in this file, or in a directory of NAME_keywords "
     "files (default: built-in rules for kernel, memory, rpc, compression, hashing and others)"},
    {"category-order", 0, "LIST", CATEGORIZED, TEXT(category_order),
     "if a function fits several categories, prefer these, such as memory,rpc"},
    {"unmatched", 0, NULL, STATS | CHAINS, FLAG(exporter.keys.only_unmatched),
     "list the functions that fit no category, and so count as application"},

    HEADING(ALL, "Symbols"),
    {"no-inline", 0, NULL, ALL, FLAG(no_inline), "do not show inlined functions as frames"},
    {"no-infer", 0, NULL, ALL, FLAG(spec.load.symbols.no_infer),
     "leave -g call chains as perf recorded them, without restoring skipped callers or adding "
     "[truncated]"},
    {"names", 0, "STYLE", ALL, BY(set_names),
     "show function names as {short} (default: no parameters), {full, mangled} or {simple} (no "
     "parameters, template arguments or JIT optimization marks)"},
    {"split-stripped", 0, NULL, ALL, FLAG(spec.load.symbols.splits_stripped),
     "name each function of a stripped binary by its address, as in [app+0x4a10]"},
    {"search", 0, "DIR", ALL, TEXTS(spec.load.symbols.search),
     "also search DIR for binaries, debug files, perf maps and jitdumps; may be repeated"},
    {"symfs", 0, "DIR", ALL, TEXT(spec.load.symbols.symfs),
     "look for binaries under DIR, a copy of the recorded machine's root directory"},
    {"buildid-dir", 0, "DIR", ALL, TEXT(spec.load.symbols.buildid_dir),
     "use DIR as perf's build ID cache (default: ~/.debug)"},
    {"vmlinux", 0, "FILE", ALL, TEXT(spec.load.symbols.vmlinux),
     "read the kernel's symbols and source lines from this image"},
    {"kallsyms", 0, "FILE", ALL, TEXT(spec.load.symbols.kallsyms),
     "read the kernel's symbols from this copy of /proc/kallsyms"},
    {"debuginfod", 0, NULL, ALL, FLAG(spec.load.symbols.debuginfod),
     "download missing binaries and debug files from the servers in $DEBUGINFOD_URLS"},

    HEADING(ALL, "General"),
    {"fail-if", 0, "CONDITION", PROFILED & ~(COMPARED | BATCH), BY(add_condition),
     FAIL_IF_HELP " and 'lost>N%' (lost samples)"},
    {"fail-if", 0, "CONDITION", COMPARED | BATCH, BY(add_condition),
     FAIL_IF_HELP ", 'lost>N%' (lost samples) and, with --base, 'growth>N%' (a function or the "
     "whole program grew by more than N% of the whole baseline)"},
    {"jobs", 'j', "N", ALL, BY(set_threads), "use N threads (default: one for each CPU)"},
    {"quiet", 'q', NULL, ALL, FLAG(log.quiet),
     "hide the progress bar and most warnings; still report errors, failed conditions, inputs "
     "that are corrupt, skipped or repeated, and unequal numbers of runs with --base"},
    {"verbose", 'v', NULL, ALL, FLAG(log.verbose), "list every path that was searched for symbols"},
    {"help", 'h', NULL, ALL, FLAG(wants_help), "show this help"},
    {"version", 0, NULL, ALL, FLAG(wants_version), "show the version"},
};
/* clang-format on */

const size_t option_count = ARRAY_SIZE(option_table);

bool is_option_of(const struct command *command, const char *name)
{
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        if (option->name && text_equal(option->name, name) &&
            (option->commands & command_bit(command)))
            return true;
    }
    return false;
}
