#include "profile/units.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

struct multiple {
    const char *symbol;
    double size; /* in nanoseconds or in bytes */
};

static const struct multiple times[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
static const struct multiple sizes[] = {
    {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50},
    {0}};

/* As in pprof, a kilobyte has 1,024 bytes. */
static const struct unit {
    const char *names[4];
    const struct multiple *multiples;
    size_t own; /* its place among the multiples */
} units[] = {
    {{"nanoseconds", "nanosecond", "nsec", "ns"}, times, 0},
    {{"microseconds", "microsecond", "usec", "us"}, times, 1},
    {{"milliseconds", "millisecond", "msec", "ms"}, times, 2},
    {{"seconds", "second", "sec", "s"}, times, 3},
    {{"bytes", "byte", "B"}, sizes, 0},
    {{"kilobytes", "kilobyte", "kB", "KiB"}, sizes, 1},
    {{"megabytes", "megabyte", "MB", "MiB"}, sizes, 2},
    {{"gigabytes", "gigabyte", "GB", "GiB"}, sizes, 3},
};

static const struct unit *find_unit(const char *name)
{
    for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++) {
        for (size_t i = 0; i < ARRAY_SIZE(unit->names) && unit->names[i]; i++) {
            if (strcasecmp(name, unit->names[i]) == 0)
                return unit;
        }
    }
    return NULL;
}

bool unit_is_time_or_size(const char *unit)
{
    return find_unit(unit) != NULL;
}

bool unit_write_amount(struct out *out, const char *unit, double amount)
{
    const struct unit *known = find_unit(unit);
    if (!known)
        return false;
    const struct multiple *multiple = known->multiples;
    amount *= multiple[known->own].size;
    while (multiple[1].symbol && amount / multiple->size >= 999.5)
        multiple++;
    amount /= multiple->size;
    bool is_whole = multiple == known->multiples && amount == floor(amount);
    text_rounded(out, amount, is_whole || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2);
    out_printf(out, " %s", multiple->symbol);
    return true;
}
