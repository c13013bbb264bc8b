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

/* clang-format off */
const struct option option_table[] = {
    HEADING(ALL, "Input and output"),
    {"input", 'i', "FILE", ALL, TEXTS(inputs), "an input, as in perf; - is standard input"},
    {"output", 'o', "FILE", ALL & ~BATCH, TEXT(output), "write here instead of standard output"},
    {"files-from", 0, "FILE", BATCH, TEXTS(batch.lists),
     "more inputs, a path on each line or as from `find -print0`; - is standard input"},
    {"to", 0, "COMMANDS", BATCH, BY(add_formats),
     "what to write for each input, with commas between: {folded, flamegraph, pprof, stats, "
     "annotate, info, branches, chains, heatmap, callgrind, pgo, firefox or perfetto}; their "
     "options apply too"},
    {"directory", 'd', "DIR", BATCH, TEXT(batch.directory), "write here; it is made if need be"},
    {"update", 0, NULL, BATCH, FLAG(batch.updates), "skip the inputs whose outputs are up to date"},
    {"event", 'e', "NAME", PROFILED, TEXTS(selection.events),
     "which event, by name or by position from 0 (default: the first with samples); stats and "
     "annotate take several"},
    {"event-filter", 0, "NAME", PROFILED, TEXTS(selection.events), NULL},
    {"per", 0, "NAME", FLAMEGRAPH | STATS | ANNOTATE | REPORT, TEXT(selection.per),
     "divide the event by this one"},
    {"weight", 0, "KIND", PROFILED, BY(set_weight),
     "add up {period} (default), {samples}, the {duration} from an entry event to its exit, the "
     "{latency} of memory accesses, or a field of a tracepoint such as len"},
    {"wakers", 0, NULL, ROOTED | REPORT, FLAG(spec.load.plan.frames.wakers),
     "continue each waiting stack with the stack that woke it; the default event is then off-cpu"},
    {"counts", 0, "N", PROFILED, BY(set_counts),
     "how many counts end each line of folded input: {1 or 2}"},

    HEADING(ALL, "Filters"),
    {"pids", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.pids), "only these processes"},
    {"tids", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.tids), "only these threads"},
    {"comms", 0, "LIST", ALL, BY(add_comms), "only threads with these names, or shell patterns such as 'worker-*'"},
    {"cpus", 0, "LIST", ALL, INTO(add_ids, spec.load.filter.cpus), "only these CPUs, such as 0,4-7"},
    {"where", 0, "CONDITION", ALL, BY(add_where),
     "only samples whose label meets this, such as 'cgroup~docker' or 'cpu<4'; the operators are "
     "= != < <= > >= and ~ for a regular expression; may be repeated"},
    {"time", 0, "START,END", ALL, BY(set_time),
     "only this stretch, in seconds from the first sample or in percent: 1.5,3 or 50%,"},

    HEADING(FOCUSED, "Transforms"),
    {"focus", 0, "REGEX", FOCUSED, INTO(add_pattern, spec.transforms.filters[FILTER_FOCUS]),
     "only stacks with a frame whose function, source file or object matches"},
    {"ignore", 0, "REGEX", FOCUSED, INTO(add_pattern, spec.transforms.filters[FILTER_IGNORE]),
     "only stacks without such a frame"},
    {"hide", 0, "REGEX", TRANSFORMED | ANNOTATE | REPORT | PGO,
     INTO(add_pattern, spec.transforms.filters[FILTER_HIDE]), "take such frames out of their stacks"},
    {"show", 0, "REGEX", TRANSFORMED | ANNOTATE | REPORT | PGO,
     INTO(add_pattern, spec.transforms.filters[FILTER_SHOW]), "take all other frames out"},
    {"show-from", 0, "REGEX", ROOTED | CHAINS | REPORT,
     INTO(add_pattern, spec.transforms.filters[FILTER_SHOW_FROM]),
     "begin each stack at its outermost such frame, and drop those that have none"},
    {"rename", 0, "REGEX=TEXT", FOCUSED, BY(add_rename),
     "replace what matches in functions' names, with \\1 for a group; may be repeated"},
    {"collapse-recursion", 0, NULL, ROOTED | CHAINS | REPORT, FLAG(spec.transforms.collapses_recursion),
     "keep one turn of each recursion: a;b;a;b;b;c is a;b;c"},
    {"granularity", 0, "UNIT", ROOTED & ~(CALLGRIND | VIEWERS), BY(set_granularity),
     "what a frame is: {function, line, object or address}"},
    {"granularity", 0, "UNIT", CALLGRIND, BY(set_granularity),
     "what a frame is: {function, line or object}"},
    {"granularity", 0, "UNIT", VIEWERS, BY(set_granularity), "what a frame is: {function or object}"},
    {"granularity", 0, "UNIT", BRANCHES, BY(set_granularity),
     "what a branch joins: {function, object or address}"},
    {"granularity", 0, "UNIT", CHAINS, BY(set_granularity),
     "what an entry is: {function or object}"},
    {"root", 0, "KIND", ROOTED, BY(set_root),
     "what stacks hang from: {thread} (its name), {pool} (that without digits), {process, cpu, "
     "ancestry} (the parent processes), {input, none} or a label such as {cgroup}"},

    HEADING(COMPARED, "Comparing"),
    {"base", 0, "FILE", COMPARED, TEXTS(bases), "the input to compare with; may be repeated"},
    {"normalize", 0, NULL, COMPARED, FLAG(selection.normalizes), "scale the baseline to the same total"},
    {"change", 0, "COST", FLAMEGRAPH | STATS, BY(set_change),
     "colour or rank by the change in {self} (default) or {total} cost"},

    HEADING(STACKS, "Names of threads and frames"),
    {"pid", 0, NULL, STACKS, FLAG(exporter.name_style.pid), "name threads comm-PID"},
    {"tid", 0, NULL, STACKS, FLAG(exporter.name_style.tid), "name threads comm-PID/TID"},
    {"kernel", 0, NULL, STACKS, FLAG(exporter.name_style.mark_kernel), "mark kernel frames with _[k]"},
    {"jit", 0, NULL, STACKS, FLAG(exporter.name_style.mark_jit), "mark JIT frames with _[j]"},
    {"inline", 0, NULL, STACKS, FLAG(exporter.name_style.mark_inlined), "mark inlined frames with _[i]"},
    {"all", 0, NULL, STACKS, BY(set_all_marks), "all three marks"},
    {"addrs", 0, NULL, STACKS, FLAG(exporter.name_style.addresses), "show the address of a frame with no name"},
    {"srcline", 0, NULL, STACKS, FLAG(exporter.name_style.lines), "add :FILE:LINE to each frame"},
    {"context", 0, NULL, STACKS, FLAG(exporter.name_style.lines), NULL},

    HEADING(FLAMEGRAPH, "The picture"),
    {"title", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.title), "the heading"},
    {"subtitle", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.subtitle), "a second heading"},
    {"notes", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.notes), "text kept in the file, unseen"},
    {"flamechart", 0, NULL, FLAMEGRAPH, FLAG(exporter.name_style.in_time),
     "keep each thread's samples in order of time"},
    {"reverse", 0, NULL, FLAMEGRAPH, FLAG(exporter.name_style.reverse), "merge stacks from their leaves"},
    {"inverted", 0, NULL, FLAMEGRAPH, FLAG(exporter.flamegraph.inverted), "grow downwards, as icicles"},
    {"width", 0, "PIXELS", FLAMEGRAPH, AMOUNT(exporter.flamegraph.width),
     "of the picture (default: the window's)"},
    {"height", 0, "PIXELS", FLAMEGRAPH, INTO(set_frame_height, exporter.flamegraph.frame_height),
     "of each frame (default: 18)"},
    {"minwidth", 0, "N[%]", FLAMEGRAPH, BY(set_min_width),
     "leave out frames narrower than N pixels or percent (default: as keeps the file small)"},
    {"fonttype", 0, "FONT", FLAMEGRAPH, TEXT(exporter.flamegraph.font), "the font (default: the system's)"},
    {"fontsize", 0, "PIXELS", FLAMEGRAPH, AMOUNT(exporter.flamegraph.font_size), "its size (default: 12)"},
    {"fontwidth", 0, "RATIO", FLAMEGRAPH, AMOUNT(exporter.flamegraph.font_width),
     "a character's width over the font's size (default: 0.59)"},
    {"countname", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.count_name),
     "what the counts are (default: the event's unit)"},
    {"nametype", 0, "TEXT", FLAMEGRAPH, TEXT(exporter.flamegraph.name_type),
     "what the frames are (default: Function:)"},
    {"total", 0, "N", FLAMEGRAPH, INTO(set_large_amount, exporter.flamegraph.total),
     "the count that the whole width stands for"},
    {"factor", 0, "N", FLAMEGRAPH, INTO(set_large_amount, exporter.flamegraph.factor),
     "multiply the counts that are shown"},
    {"colors", 0, "PALETTE", FLAMEGRAPH, BY(set_palette),
     "{kinds} (default), {categories, " NAMED_PALETTES "}"},
    {"color", 0, "PALETTE", FLAMEGRAPH, BY(set_palette), NULL},
    {"bgcolors", 0, "COLOR", FLAMEGRAPH, BY(set_background),
     "{yellow, blue, green, grey} or #rrggbb"},
    {"bgcolor", 0, "COLOR", FLAMEGRAPH, BY(set_background), NULL},
    {"hash", 0, NULL, FLAMEGRAPH, BY(set_nothing), "colour by name, as is always done"},
    {"cp", 0, NULL, FLAMEGRAPH, FLAG(exporter.keeps_palette), "keep each name's colour in ./palette.map"},
    {"negate", 0, NULL, FLAMEGRAPH, FLAG(exporter.flamegraph.negate),
     "swap red and blue in a comparison"},
    {"random", 0, NULL, FLAMEGRAPH, REFUSED,
     "colours always follow names; choose other ones with --colors"},
    {"nameattr", 0, "FILE", FLAMEGRAPH, REFUSED,
     "frames take no links or attributes; to set their colours, edit the palette.map of --cp"},
    {"encoding", 0, "NAME", FLAMEGRAPH, BY(set_encoding), NULL},

    HEADING(REPORT, "The report"),
    {"base", 0, "FILE", REPORT, TEXTS(bases),
     "the job that the others are compared with (default: the first input)"},
    {"title", 0, "TEXT", REPORT, TEXT(exporter.flamegraph.title), "the heading"},
    {"source", 0, NULL, REPORT, FLAG(exporter.embeds_source),
     "include source text, and all the instructions of the heaviest functions"},
    {"source-map", 0, "FROM=TO", REPORT, BY(add_source_map),
     "likewise, reading those in the folder FROM from TO; may be repeated"},
    {"limit", 0, "N", REPORT, BY(set_report_limit),
     "how much detail to keep of all the jobs: about N frames, N samples in time, and code and "
     "branches to match (default: 1500000)"},

    HEADING(PPROF, "The profile"),
    {"label", 0, "KEY", PPROF, TEXTS(exporter.labels),
     "also write this label, such as a field of a tracepoint; may be repeated"},
    {"cpu-label", 0, NULL, PPROF, FLAG(exporter.cpu_labels), "label samples with their CPU too"},

    HEADING(PGO, "The compiler"),
    {"for", 0, "TOOL", PGO, BY(set_pgo_format), "what will read the profile: {go, llvm or bolt}"},
    {"binary", 0, "FILE", PGO, BY(set_binary),
     "the program or library to optimize (default: the program with the most samples)"},

    HEADING(PERFETTO, "The trace"),
    {"limit", 0, "N", PERFETTO, BY(set_report_limit),
     "keep only the N longest calls of an Intel PT trace (default: 1000000)"},

    HEADING(TRACE, "A line for each"),
    {"calls", 0, NULL, TRACE, BY(set_view), "call: its time, thread, depth and function (default)"},
    {"instructions", 0, NULL, TRACE, BY(set_view),
     "instruction: its address, thread, function and text"},
    {"packets", 0, NULL, TRACE, BY(set_view), "packet: its offset, name and payload"},

    HEADING(TABLES, "The table"),
    {"by", 0, "KEYS", STATS, BY(set_keys),
     "group by any of {" KEY_NAMES "} and other labels (default: function)"},
    {"sort", 0, "COST", STATS, BY(set_sort), "rank rows by {self} (default) or {total} cost"},
    {"by", 0, "KEYS", BRANCHES, BY(set_keys),
     "group by {function} (default) or {address}, and by any labels, such as tid"},
    {"by", 0, "KEY", CHAINS, BY(set_keys), "group by {category} (default) or {function}"},
    {"by", 0, "KEY", HEATMAP, BY(set_keys),
     "which list to write as CSV: {address} (default, the cells), {object or function}"},
    {"cell", 0, "BYTES", HEATMAP, BY(set_cell_size),
     "the size of a cell (default: 64, or as keeps the picture small)"},
    {"function", 0, "REGEX", STATS, INTO(add_pattern, exporter.keys.functions),
     "only these functions, with their callers, callees and heaviest chains"},
    {"across", 0, "PARTS", STATS, BY(set_across),
     "least, mean and greatest cost across {threads, processes, cpus or inputs}"},
    {"part", 0, "PART", CHAINS, BY(set_part),
     "which list to write as CSV: {shares} (default), {pairs, curve or frequent}"},
    {"format", 0, "FORMAT", TABLES & ~(CHAINS | HEATMAP), BY(set_format),
     "{table, csv, json or markdown} (default: by the extension of -o, else table)"},
    {"format", 0, "FORMAT", CHAINS, BY(set_format),
     "{table, csv, json, markdown or svg} (default: by the extension of -o, else table)"},
    {"format", 0, "FORMAT", HEATMAP, BY(set_format),
     "{svg, table, csv, json or markdown} (default: by the extension of -o, else svg)"},
    {"top", 0, "N", TABLES, BY(set_top), "show N rows, or all for 0 (default: 30 in a table)"},

    HEADING(ANNOTATE, "The functions"),
    {"function", 0, "REGEX", ANNOTATE, INTO(add_pattern, exporter.keys.functions),
     "show these functions (default: the three heaviest)"},
    {"top", 0, "N", ANNOTATE, BY(set_top), "show only the N heaviest, or all for 0"},
    {"sort", 0, "COST", ANNOTATE, BY(set_sort), "rank functions by {self} (default) or {total} cost"},
    {"asm", 0, NULL, ANNOTATE, FLAG(exporter.shows_instructions),
     "show every instruction, between its source lines"},
    {"source-map", 0, "FROM=TO", ANNOTATE, BY(add_source_map),
     "read the source files in the folder FROM from TO; may be repeated"},
    {"format", 0, "FORMAT", ANNOTATE, BY(set_format),
     "{table, csv, json or markdown} (default: by the extension of -o, else table)"},

    HEADING(CATEGORIZED, "Categories"),
    {"categories", 0, "PATH", CATEGORIZED, TEXT(categories),
     "a file of categories, or a folder of NAME_keywords files (default: built in)"},
    {"category-order", 0, "LIST", CATEGORIZED, TEXT(category_order), "try these categories first"},
    {"unmatched", 0, NULL, STATS | CHAINS, FLAG(exporter.keys.only_unmatched),
     "list the functions that no category matched"},

    HEADING(ALL, "Symbols"),
    {"no-inline", 0, NULL, ALL, FLAG(no_inline), "leave out inlined functions"},
    {"no-infer", 0, NULL, ALL, FLAG(spec.load.symbols.no_infer),
     "leave -g call chains as perf gives them: put back no callers, and mark none as truncated for want of frame pointers"},
    {"names", 0, "STYLE", ALL, BY(set_names),
     "show names {short} (default), {full, mangled} or {simple}, which merges overloads, "
     "instances of a template and a JIT's tiers"},
    {"split-stripped", 0, NULL, ALL, FLAG(spec.load.symbols.splits_stripped),
     "tell functions without symbols apart by their addresses, as in [app+0x4a10]"},
    {"search", 0, "DIR", ALL, TEXTS(spec.load.symbols.search),
     "also look here for binaries, debug files and JIT maps; may be repeated"},
    {"symfs", 0, "DIR", ALL, TEXT(spec.load.symbols.symfs), "look beneath DIR instead of /"},
    {"buildid-dir", 0, "DIR", ALL, TEXT(spec.load.symbols.buildid_dir),
     "perf's build-id cache (default: ~/.debug)"},
    {"vmlinux", 0, "FILE", ALL, TEXT(spec.load.symbols.vmlinux), "the recorded kernel's image"},
    {"kallsyms", 0, "FILE", ALL, TEXT(spec.load.symbols.kallsyms), "the recorded kernel's symbols"},
    {"debuginfod", 0, NULL, ALL, FLAG(spec.load.symbols.debuginfod),
     "download what is missing from $DEBUGINFOD_URLS"},

    HEADING(ALL, "General"),
    {"fail-if", 0, "CONDITION", PROFILED, BY(add_condition),
     "exit with 4 if 'unnamed>N%', 'truncated>N%', 'lost>N%' or, against a baseline, "
     "'growth>N%' holds; may be repeated"},
    {"jobs", 'j', "N", ALL, BY(set_threads), "use N threads (default: one for each CPU)"},
    {"quiet", 'q', NULL, ALL, FLAG(log.quiet), "say nothing but errors and damage"},
    {"verbose", 'v', NULL, ALL, FLAG(log.verbose), "also list the paths tried for symbols"},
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
