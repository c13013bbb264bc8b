#include "symbolize/jit/code_ranges.h"

#include "base/io/lines.h"
#include "base/text.h"

void code_ranges_deinit(struct code_ranges *ranges)
{
    vec_deinit(&ranges->ranges);
}

void code_ranges_add(struct code_ranges *ranges, u64 start, u64 size, const char *name)
{
    vec_push(&ranges->ranges, {.start = start, .end = add_saturating(start, size), .name = name});
}

size_t code_ranges_add_perf_map(struct code_ranges *ranges, struct out *text)
{
    size_t first_bad = 0;
    struct lines lines = lines_of(text);
    for (char *line; (line = lines_next(&lines));) {
        u64 start, size;
        char *name = line;
        if (text_hex_field(&name, &start) && text_hex_field(&name, &size))
            code_ranges_add(ranges, start, size, name);
        else if (*line && *line != '#' && !first_bad)
            first_bad = lines.number;
    }
    return first_bad;
}

/*
 * Turns each range into a summary of all those that start at or before it: the name and end of the
 * one that extends furthest, and the furthest end of any with another name.
 */
void code_ranges_finish(struct code_ranges *ranges)
{
    vec_sort(&ranges->ranges, compare_leading_u64, NULL);
    struct code_range furthest = {.name = ""};
    vec_foreach (range, &ranges->ranges) {
        if (!text_equal(range->name, furthest.name))
            furthest.ambiguous_end = MAX(furthest.ambiguous_end, MIN(range->end, furthest.end));
        if (range->end > furthest.end) {
            furthest.end = range->end;
            furthest.name = range->name;
        }
        furthest.start = range->start;
        *range = furthest;
    }
}

const char *code_ranges_find(const struct code_ranges *ranges, u64 runtime_addr,
                             enum cause *why_not)
{
    size_t count = vec_count_up_to(&ranges->ranges, runtime_addr);
    const struct code_range *summary = count ? &ranges->ranges.items[count - 1] : NULL;
    *why_not = !summary || runtime_addr >= summary->end ? CAUSE_NO_SYMBOL
               : runtime_addr < summary->ambiguous_end  ? CAUSE_JIT_REUSED
                                                        : CAUSE_NONE;
    return *why_not ? NULL : summary->name;
}
