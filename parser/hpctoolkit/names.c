#include "parser/hpctoolkit/names.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define LONGEST_ID 9 /* in digits, so that it fits an i32 */
#define UNKNOWN_PROCEDURE "<unknown procedure>"

static const struct unit {
    const char *suffix, *name;
} units[] = {
    {"(sec)", "seconds"},      {"(s)", "seconds"},         {"(msec)", "milliseconds"},
    {"(ms)", "milliseconds"},  {"(usec)", "microseconds"}, {"(us)", "microseconds"},
    {"(nsec)", "nanoseconds"}, {"(ns)", "nanoseconds"},    {"(B)", "bytes"},
    {"(b)", "bytes"},          {"(bytes)", "bytes"},
};

static const char *const statistics[] = {":Mean", ":StdDev", ":CfVar", ":%CfVar", ":Min", ":Max"};

static bool cut_suffix(char *text, const char *suffix)
{
    bool has_it = text_ends(text, suffix);
    if (has_it)
        text[strlen(text) - strlen(suffix)] = '\0';
    return has_it;
}

static bool read_id(char **at, i32 *id)
{
    size_t digits = strspn(*at, DIGITS);
    if (!digits || digits > LONGEST_ID)
        return false;
    *id = (i32)strtol(*at, at, 10);
    return true;
}

/* ".[3,1]", or ".[3]" from a run that had no threads. */
static void cut_rank_and_thread(char *name, struct hpc_metric *metric)
{
    char *bracket = strrchr(name, '[');
    if (!bracket || bracket == name || bracket[-1] != '.')
        return;
    char *at = bracket + 1;
    i32 rank, thread = 0;
    bool is_sound = read_id(&at, &rank);
    if (is_sound && *at == ',') {
        at++;
        is_sound = read_id(&at, &thread);
    }
    if (is_sound && text_equal(at, "]")) {
        bracket[-1] = '\0';
        metric->rank = rank;
        metric->thread = thread;
    }
}

/* The inputs of a statistic have more after its name, as in "cycles:Mean:num-src". */
static bool names_a_statistic(const char *name)
{
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++) {
        for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
            if (text_starts(colon, statistics[i]) && strchr(":- ", colon[strlen(statistics[i])]))
                return true;
        }
    }
    return false;
}

bool hpc_parse_metric_name(char *name, struct hpc_metric *metric)
{
    *metric = (struct hpc_metric){.name = name, .rank = -1, .thread = -1};
    metric->is_inclusive = cut_suffix(name, " (I)");
    cut_suffix(name, " (E)");
    cut_rank_and_thread(name, metric);
    cut_suffix(name, ":Sum");
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (text_ends(name, units[i].suffix))
            metric->unit = units[i].name;
    }
    return !names_a_statistic(name);
}

bool hpc_formula_adds_up(const char *type, const char *formula, const char *metric_id)
{
    if (text_equal(type, "combine"))
        return text_starts(formula, "sum(");
    return formula[0] == '$' && text_equal(formula + 1, metric_id);
}

bool hpc_is_source_file(const char *file)
{
    return *file && !text_starts(file, "<unknown file>") && !text_starts(file, "~unknown-file~") &&
           !(file[0] == '[' && text_ends(file, "]"));
}

bool hpc_is_partial_root(const char *procedure)
{
    return text_equal(procedure, "<partial call paths>");
}

bool hpc_is_unnamed(const char *procedure, u64 *address)
{
    bool is_marked = text_starts(procedure, UNKNOWN_PROCEDURE);
    const char *rest = is_marked ? procedure + strlen(UNKNOWN_PROCEDURE) : "";
    *address = text_starts(rest, " 0x") ? strtoull(rest, NULL, 16) : 0;
    return is_marked || !*procedure || text_starts(procedure, "~unknown-proc~");
}

size_t hpc_length_without_module(const char *procedure, const char *module)
{
    char *suffix = mem_printf(" [%s]", module ? path_base(module) : "");
    size_t length = strlen(procedure);
    if (module && length > strlen(suffix) && text_ends(procedure, suffix))
        length -= strlen(suffix);
    free(suffix);
    return length;
}

static bool is_only_qualifiers(const char *text)
{
    static const char *const qualifiers[] = {"", " const", " &", " &&", " const &", " const &&"};
    for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++) {
        if (text_equal(text, qualifiers[i]))
            return true;
    }
    return false;
}

size_t hpc_length_without_parameters(const char *procedure)
{
    size_t whole = strlen(procedure), depth = 0;
    const char *at = strrchr(procedure, ')');
    if (!at || !is_only_qualifiers(at + 1))
        return whole;
    for (; at > procedure; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            break;
    }
    size_t length = at - procedure, word = strlen("operator");
    bool is_the_name = length >= word && text_starts(at - word, "operator()");
    return length && !is_the_name && at[-1] != ' ' ? length : whole;
}
