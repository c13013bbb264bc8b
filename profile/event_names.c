#include "profile/event_names.h"

#include "base/memory.h"
#include "base/text.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

/* "cpu_core/cycles:u/" and "cpu_core/cycles/u" both split into "cpu_core", "cycles" and "u". */
struct event_name {
    char *pmu, *base, *modifiers;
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
    struct event_name name = {.pmu = end, .base = text, .modifiers = end};
    if (open && open != close) {
        *open = *close = '\0';
        name.modifiers = close + 1 + (close[1] == ':');
        if (is_core_pmu(text)) {
            name.pmu = text;
            name.base = open + 1;
            if (strcspn(name.base, ",") < strcspn(name.base, "=")) /* settings after a name */
                name.base[strcspn(name.base, ",")] = '\0';
        } /* otherwise it is an event with settings, as in "cpu-clock/period=1000/" */
    }
    cut_modifiers(&name);
    return name;
}

bool event_name_matches(const char *name, const char *wanted)
{
    char *name_copy = mem_strdup(name), *wanted_copy = mem_strdup(wanted);
    struct event_name a = split_name(name_copy), b = split_name(wanted_copy);
    const char *colon = strchr(a.base, ':'); /* after a tracepoint's subsystem */
    bool described = (text_equal(a.base, b.base) || (colon && text_equal(colon + 1, b.base))) &&
                     (!*b.pmu || text_equal(a.pmu, b.pmu)) &&
                     (!*b.modifiers || text_equal(a.modifiers, b.modifiers));
    free(name_copy);
    free(wanted_copy);
    return described;
}

bool event_names_are_core_kinds(const char *one, const char *other)
{
    char *one_copy = mem_strdup(one), *other_copy = mem_strdup(other);
    struct event_name a = split_name(one_copy), b = split_name(other_copy);
    bool kinds = *a.pmu && *b.pmu && !text_equal(a.pmu, b.pmu) && text_equal(a.base, b.base) &&
                 text_equal(a.modifiers, b.modifiers);
    free(one_copy);
    free(other_copy);
    return kinds;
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
