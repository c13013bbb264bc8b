#include "profile/event_names.h"

#include "base/memory.h"
#include "base/text.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

/*
 * These choose the code that is counted. The others set the precision, or how the event is
 * scheduled and read. H (only the host) is perf's default, so it matters only beside G.
 */
#define SCOPE_LETTERS "ukhIGH"

/* "cpu_core/cycles:u/" and "cpu_core/cycles/u" both split into "cpu_core", "cycles" and "u". */
struct event_name {
    char *pmu, *base, *modifiers;
    char *terms; /* between the slashes, if they are not part of `base` */
};

static void cut_modifiers(struct event_name *name)
{
    char *colon = strrchr(name->base, ':');
    if (colon && !colon[1 + strspn(colon + 1, MODIFIER_LETTERS)]) {
        *colon = '\0';
        name->modifiers = colon + 1;
    }
}

static bool is_core_pmu(const char *name)
{
    return text_equal(name, "cpu") || text_starts(name, "cpu_") || text_starts(name, "armv") ||
           text_starts(name, "apple_");
}

/* Cuts up `text` in place. */
static struct event_name split_name(char *text)
{
    char *end = text + strlen(text), *open = strchr(text, '/'), *close = strrchr(text, '/');
    struct event_name name = {.pmu = end, .base = text, .modifiers = end, .terms = end};
    if (open && open != close) {
        *open = *close = '\0';
        name.modifiers = close + 1 + (close[1] == ':');
        if (is_core_pmu(text)) {
            name.pmu = text;
            name.base = open + 1;
            if (strcspn(name.base, ",") < strcspn(name.base, "=")) /* settings after a name */
                name.base[strcspn(name.base, ",")] = '\0';
        } else { /* as in "cpu-clock/period=1000/" or "msr/tsc/" */
            name.terms = open + 1;
        }
    }
    cut_modifiers(&name);
    return name;
}

/* The modifiers that choose what is counted, in a fixed order. Empty if everything is. */
struct scope {
    char letters[sizeof SCOPE_LETTERS];
};

static struct scope scope_of(struct event_name name)
{
    const char *given = name.modifiers;
    bool has_all_levels = strchr(given, 'u') && strchr(given, 'k') && strchr(given, 'h');
    struct scope scope = {0};
    size_t count = 0;
    for (const char *letter = SCOPE_LETTERS; *letter; letter++) {
        bool is_default =
            *letter == 'H' ? !strchr(given, 'G') : has_all_levels && strchr("ukh", *letter);
        if (strchr(given, *letter) && !is_default)
            scope.letters[count++] = *letter;
    }
    return scope;
}

static bool have_same_scope(struct event_name a, struct event_name b)
{
    struct scope of_a = scope_of(a), of_b = scope_of(b);
    return text_equal(of_a.letters, of_b.letters);
}

/* Whether the terms say only how to sample, and not which event of a PMU is meant. */
static bool are_sampling_terms(const char *terms)
{
    static const char *const known[] = {
        "period=", "freq=", "call-graph=", "stack-size=", "max-stack="};
    while (*terms) {
        bool is_known = false;
        for (size_t i = 0; i < ARRAY_SIZE(known); i++)
            is_known |= text_starts(terms, known[i]);
        if (!is_known)
            return false;
        terms += strcspn(terms, ",");
        terms += *terms == ',';
    }
    return true;
}

static bool are_one_event(struct event_name a, struct event_name b)
{
    return text_equal(a.base, b.base) &&
           (text_equal(a.terms, b.terms) ||
            (are_sampling_terms(a.terms) && are_sampling_terms(b.terms)));
}

static bool test_names(const char *one, const char *other,
                       bool (*test)(struct event_name one, struct event_name other))
{
    char *one_copy = mem_strdup(one), *other_copy = mem_strdup(other);
    bool passes = test(split_name(one_copy), split_name(other_copy));
    free(one_copy);
    free(other_copy);
    return passes;
}

static bool has_wanted_pmu(struct event_name name, struct event_name wanted)
{
    return !*wanted.pmu || text_equal(name.pmu, wanted.pmu);
}

static bool counts_as(struct event_name name, struct event_name wanted)
{
    return are_one_event(name, wanted) && has_wanted_pmu(name, wanted) &&
           have_same_scope(name, wanted);
}

bool event_name_counts_as(const char *name, const char *wanted)
{
    return test_names(name, wanted, counts_as);
}

static bool differ_in_scope(struct event_name a, struct event_name b)
{
    return are_one_event(a, b) && !have_same_scope(a, b);
}

bool event_names_differ_in_scope(const char *one, const char *other)
{
    return test_names(one, other, differ_in_scope);
}

char *event_name_with_scope_only(const char *name)
{
    char *copy = mem_strdup(name);
    struct event_name parts = split_name(copy);
    struct scope scope = scope_of(parts);
    char *result = are_sampling_terms(parts.terms)
                       ? mem_printf("%s%s%s", parts.base, *scope.letters ? ":" : "", scope.letters)
                       : mem_printf("%s/%s/%s", parts.base, parts.terms, scope.letters);
    free(copy);
    return result;
}

static bool matches(struct event_name name, struct event_name wanted)
{
    const char *colon = strchr(name.base, ':'); /* after a tracepoint's subsystem */
    return (text_equal(name.base, wanted.base) || (colon && text_equal(colon + 1, wanted.base))) &&
           has_wanted_pmu(name, wanted) &&
           (!*wanted.modifiers || text_equal(name.modifiers, wanted.modifiers));
}

bool event_name_matches(const char *name, const char *wanted)
{
    return test_names(name, wanted, matches);
}

static bool are_core_kinds(struct event_name a, struct event_name b)
{
    return *a.pmu && *b.pmu && !text_equal(a.pmu, b.pmu) && text_equal(a.base, b.base) &&
           text_equal(a.modifiers, b.modifiers);
}

bool event_names_are_core_kinds(const char *one, const char *other)
{
    return test_names(one, other, are_core_kinds);
}

char *event_name_of_sum(const char *name_of_one)
{
    char *copy = mem_strdup(name_of_one);
    struct event_name name = split_name(copy);
    char *sum = mem_printf("%s%s%s", name.base, *name.modifiers ? ":" : "", name.modifiers);
    free(copy);
    return sum;
}

bool event_name_is_in_sum(const char *name, const char *sum)
{
    char *own = event_name_of_sum(name);
    bool adds = text_equal(own, sum);
    free(own);
    return adds;
}

char *event_name_base(const char *name)
{
    char *copy = mem_strdup(name), *base = mem_strdup(split_name(copy).base);
    free(copy);
    return base;
}
