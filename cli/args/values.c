#include "cli/args/values.h"

#include "base/text.h"
#include "cli/args/baselines.h"
#include "cli/commands/commands.h"
#include "profile/ancestry.h"

#include <strings.h>

#define DIGITS "0123456789"
#define LARGEST_AMOUNT 1e6
#define LONGEST_ID_RANGE 65536
#define THREAD_LIMIT 256

/* Every setter has these parameters, and few use them all. */
#define SETTER(name)                                                      \
    const char *name(__attribute__((unused)) struct options *options,     \
                     __attribute__((unused)) const struct option *option, \
                     __attribute__((unused)) const char *value)

#define FIELD(Type) (*(Type *)((char *)options + option->field))

/* Reads a number that is not negative, and moves past it. */
static bool take_number(const char **at, double *number)
{
    char *end;
    if (!**at || !strchr(DIGITS ".", **at))
        return false;
    *number = strtod(*at, &end);
    bool read = end != *at && *number <= 1e30;
    *at = end;
    return read;
}

static bool take_whole(const char **at, u64 limit, u64 *number)
{
    size_t digits = strspn(*at, DIGITS);
    *number = strtoull(*at, NULL, 10);
    *at += digits;
    return digits && *number <= limit;
}

static bool take(const char **at, const char *text)
{
    *at += strspn(*at, " ");
    bool matches = text_starts(*at, text);
    *at += matches ? strlen(text) : 0;
    *at += strspn(*at, " ");
    return matches;
}

/* The index of `value` among `names`, or -1. */
static int choice(const char *value, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] && text_equal(value, names[i]))
            return (int)i;
    }
    return -1;
}

#define CHOICE(value, ...)                            \
    choice(value, (const char *const[]){__VA_ARGS__}, \
           ARRAY_SIZE(((const char *const[]){__VA_ARGS__})))

/* Setters that several options share. The option's row names the field. */

SETTER(set_nothing)
{
    return NULL;
}

SETTER(set_flag)
{
    FIELD(bool) = true;
    return NULL;
}

SETTER(set_text)
{
    FIELD(const char *) = value;
    return NULL;
}

SETTER(add_text)
{
    vec_push(&FIELD(text_list), value);
    return NULL;
}

SETTER(set_large_amount)
{
    return take_number(&value, &FIELD(double)) && !*value && FIELD(double) > 0 ? NULL
                                                                               : "a number above 0";
}

SETTER(set_amount)
{
    return set_large_amount(options, option, value) || FIELD(double) > LARGEST_AMOUNT ||
                   FIELD(double) < 0.01
               ? "a number from 0.01 to a million"
               : NULL;
}

SETTER(set_frame_height)
{
    return set_amount(options, option, value) || FIELD(double) < 2 ? "a number from 2 to a million"
                                                                   : NULL;
}

SETTER(add_ids)
{
    do {
        u64 first, last;
        if (!take_whole(&value, INT32_MAX, &first))
            return "a comma-separated list of numbers";
        last = first;
        if (take(&value, "-") &&
            (!take_whole(&value, MIN(first + LONGEST_ID_RANGE, INT32_MAX), &last) || last < first))
            return "numbers, or ranges such as 4-7";
        for (u64 id = first; id <= last; id++)
            vec_push(&FIELD(id_list), (i32)id);
    } while (take(&value, ","));
    return *value ? "a comma-separated list of numbers" : NULL;
}

SETTER(add_pattern)
{
    return pattern_add(&FIELD(struct pattern), value)
               ? NULL
               : "a regular expression; to match one of .[()*+?{|^$ literally, put \\ before it";
}

/* Inputs and filters. */

SETTER(add_base)
{
    add_baselines(options, value);
    return NULL;
}

SETTER(add_formats)
{
    const char *wanted =
        "commands other than trace and batch, such as folded,flamegraph,pprof,stats";
    do {
        size_t i = 0;
        while (i < COMMAND_COUNT &&
               (commands[i].streams || commands[i].is_batch || !take(&value, commands[i].name)))
            i++;
        if (i == COMMAND_COUNT)
            return wanted;
        options->batch.formats |= BIT(i);
    } while (take(&value, ","));
    return *value ? wanted : NULL;
}

SETTER(set_weight)
{
    int chosen = CHOICE(value, "period", "samples");
    options->selection.by_samples = chosen == 1;
    options->spec.load.weight = chosen < 0 ? value : NULL;
    return *value ? NULL : "period, samples, duration, latency or a field of a tracepoint";
}

SETTER(set_counts)
{
    options->spec.load.folded_counts = CHOICE(value, "1", "2") + 1;
    return options->spec.load.folded_counts ? NULL : "1 or 2";
}

SETTER(add_comms)
{
    do {
        size_t size = strcspn(value, ",");
        if (!size)
            return "a comma-separated list of names";
        vec_push(&options->spec.load.filter.comms, mem_printf("%.*s", (int)size, value));
        value += size;
    } while (*value++);
    return NULL;
}

SETTER(add_where)
{
    struct filter *filter = &options->spec.load.filter;
    vec_push(&filter->conditions, {0});
    return where_init(vec_last(&filter->conditions), value);
}

static bool take_bound(const char **at, struct time_bound *bound)
{
    *bound = (struct time_bound){.given = **at && **at != ','};
    if (bound->given && !take_number(at, &bound->value))
        return false;
    bound->is_percent = bound->given && take(at, "%");
    return !bound->is_percent || bound->value <= 100;
}

SETTER(set_time)
{
    struct time_bound *start = &options->spec.load.filter.start,
                      *end = &options->spec.load.filter.end;
    if (!take_bound(&value, start) || !take(&value, ",") || !take_bound(&value, end) || *value)
        return "START,END in seconds or percent, such as 1.5,3 or 50%,";
    bool comparable = start->given && end->given && start->is_percent == end->is_percent;
    return comparable && start->value >= end->value ? "a START that is before its END" : NULL;
}

SETTER(set_names)
{
    int chosen =
        CHOICE(value, [NAMES_SHORT] = "short", [NAMES_FULL] = "full", [NAMES_MANGLED] = "mangled");
    bool is_simple = text_equal(value, "simple");
    options->spec.load.symbols.names = chosen < 0 ? NAMES_SHORT : chosen;
    options->spec.transforms.renaming.simplifies = is_simple;
    return chosen < 0 && !is_simple ? "short, full, mangled or simple" : NULL;
}

/* Transforms and comparisons. */

SETTER(add_rename)
{
    struct renaming *renaming = &options->spec.transforms.renaming;
    vec_push(&renaming->rules, {0});
    return substitution_init(vec_last(&renaming->rules), value);
}

SETTER(set_granularity)
{
    int chosen = CHOICE(value, [GRANULARITY_ADDRESS] = "address", [GRANULARITY_LINE] = "line",
                        [GRANULARITY_FUNCTION] = "function", [GRANULARITY_OBJECT] = "object");
    options->spec.transforms.granularity = MAX(chosen, 0);
    return chosen < 0 ? "function, line, object or address" : NULL;
}

SETTER(set_root)
{
    int chosen = CHOICE(
        value, [PARTS_NONE] = "none", [PARTS_THREAD_NAMES] = "thread", [PARTS_POOLS] = "pool",
        [PARTS_PROCESSES] = "process", [PARTS_CPUS] = "cpu", [PARTS_INPUTS] = "input");
    if (text_equal(value, COMM_KEY))
        chosen = PARTS_THREAD_NAMES;
    options->spec.roots_in_ancestry = text_equal(value, ANCESTRY_KEY);
    if (options->spec.roots_in_ancestry)
        chosen = PARTS_NONE;
    options->spec.transforms.has_root = true;
    options->spec.transforms.root =
        chosen < 0 ? (struct part_rule){.kind = PARTS_LABEL_VALUES, .label = value}
                   : (struct part_rule){.kind = chosen, .label = NULL};
    return *value ? NULL
                  : "thread, pool, process, cpu, ancestry, input, none or the name of a label";
}

SETTER(set_sort)
{
    int chosen = CHOICE(value, [COST_SELF] = "self", [COST_TOTAL] = "total");
    options->selection.change = MAX(chosen, 0);
    return chosen < 0 ? "self or total; to group the rows differently, use --by" : NULL;
}

SETTER(set_change)
{
    options->selection.has_change = true;
    return set_sort(options, option, value) ? "self or total" : NULL;
}

SETTER(add_condition)
{
    static const char *const measures[] = {[MEASURE_UNNAMED] = "unnamed",
                                           [MEASURE_TRUNCATED] = "truncated",
                                           [MEASURE_LOST] = "lost",
                                           [MEASURE_GROWTH] = "growth"};
    struct condition condition = {.text = value};
    while (condition.measure < ARRAY_SIZE(measures) && !take(&value, measures[condition.measure]))
        condition.measure++;
    condition.or_equal = take(&value, ">=");
    if (condition.measure == ARRAY_SIZE(measures) || !(condition.or_equal || take(&value, ">")) ||
        !take_number(&value, &condition.percent) ||
        !(take(&value, "%") || condition.percent == 0) || *value)
        return "'unnamed>N%', 'truncated>N%', 'lost>N%' or 'growth>N%', in quotes";
    vec_push(&options->conditions, condition);
    return NULL;
}

/* Flamegraphs. */

SETTER(set_all_marks)
{
    options->exporter.name_style.mark_kernel = options->exporter.name_style.mark_jit =
        options->exporter.name_style.mark_inlined = true;
    return NULL;
}

SETTER(set_min_width)
{
    struct flamegraph_options *picture = &options->exporter.flamegraph;
    picture->has_min_width = take_number(&value, &picture->min_width);
    picture->min_width_is_percent = take(&value, "%");
    return picture->has_min_width && !*value ? NULL : "pixels or a percentage, such as 0.5 or 1%";
}

SETTER(set_palette)
{
    options->exporter.name_style.categories = text_equal(value, "categories");
    options->exporter.flamegraph.palette = palette_from_name(value);
    return options->exporter.flamegraph.palette || options->exporter.name_style.categories
               ? NULL
               : "kinds, categories, " NAMED_PALETTES;
}

SETTER(set_background)
{
    return background_parse(value, &options->exporter.flamegraph.background)
               ? NULL
               : "yellow, blue, green, grey or #rrggbb";
}

SETTER(set_encoding)
{
    return strcasecmp(value, "UTF-8") == 0 || strcasecmp(value, "UTF8") == 0
               ? NULL
               : "UTF-8; convert other input with iconv first";
}

/* Tables. */

SETTER(set_keys)
{
    struct stats_keys *keys = &options->exporter.keys;
    stats_keys_clear(keys);
    do {
        value += strspn(value, " ");
        size_t size = strcspn(value, ","), trimmed = size;
        while (trimmed && value[trimmed - 1] == ' ')
            trimmed--;
        char *name = mem_printf("%.*s", (int)trimmed, value);
        bool is_added = trimmed && stats_keys_add(keys, name);
        free(name);
        if (!is_added)
            return "a comma-separated list of up to 16 different keys: " KEY_NAMES
                   " or any other label";
        value += size;
    } while (*value++);
    return NULL;
}

SETTER(set_across)
{
    int chosen = CHOICE(value, [PARTS_THREADS] = "threads", [PARTS_PROCESSES] = "processes",
                        [PARTS_CPUS] = "cpus", [PARTS_INPUTS] = "inputs");
    options->exporter.across = MAX(chosen, 0);
    return chosen < 0 ? "threads, processes, cpus or inputs" : NULL;
}

SETTER(set_pgo_format)
{
    int chosen = CHOICE(value, [PGO_GO] = "go", [PGO_LLVM] = "llvm", [PGO_BOLT] = "bolt");
    options->exporter.pgo_format = MAX(chosen, 0);
    return chosen < 0 ? "go, llvm or bolt" : NULL;
}

/* The file also gives the names and the code, if the recorded path no longer does. */
SETTER(set_binary)
{
    options->exporter.binary = value;
    vec_push(&options->spec.load.symbols.search, value);
    return NULL;
}

SETTER(set_part)
{
    int chosen = CHOICE(value, [PART_SHARES] = "shares", [PART_PAIRS] = "pairs",
                        [PART_CURVE] = "curve", [PART_FREQUENT] = "frequent");
    options->exporter.part = MAX(chosen, 0);
    return chosen < 0 ? "shares, pairs, curve or frequent" : NULL;
}

SETTER(set_format)
{
    options->exporter.has_format = format_from_name(value, &options->exporter.layout.format);
    return options->exporter.has_format
               ? NULL
               : "table, csv, json or markdown, or svg for chains and heatmap";
}

SETTER(set_top)
{
    u64 top;
    options->exporter.has_top = take_whole(&value, UINT32_MAX, &top) && !*value;
    options->exporter.layout.top = top;
    return options->exporter.has_top ? NULL : "a whole number";
}

SETTER(set_cell_size)
{
    bool is_sound = take_whole(&value, UINT32_MAX, &options->exporter.cell_size) && !*value &&
                    options->exporter.cell_size;
    return is_sound ? NULL : "a number of bytes, at least 1";
}

/* The rest. */

SETTER(add_source_map)
{
    if (value[0] == '=' || !strchr(value, '='))
        return "FROM=TO, such as /build/app=src";
    vec_push(&options->exporter.source_map, value);
    options->exporter.embeds_source = true;
    return NULL;
}

SETTER(set_report_limit)
{
    bool is_sound = take_whole(&value, UINT32_MAX, &options->exporter.report_limit) && !*value &&
                    options->exporter.report_limit;
    return is_sound ? NULL : "a whole number, at least 1";
}

SETTER(set_view)
{
    options->exporter.view =
        CHOICE(option->name, [VIEW_CALLS] = "calls", [VIEW_INSTRUCTIONS] = "instructions",
               [VIEW_PACKETS] = "packets");
    return NULL;
}

SETTER(set_threads)
{
    u64 threads;
    bool read = take_whole(&value, UINT32_MAX, &threads) && !*value && threads;
    options->threads = MIN(threads, THREAD_LIMIT);
    return read ? NULL : "a whole number above 0";
}
