#include "base/pattern_cost.h"

#include "base/text.h"

#include <stdlib.h>

/* pprof's own longest expression, for allocators, has about 1,000 characters. */
#define SIZE_LIMIT 8192
#define NESTING_LIMIT 32
#define OPTIONAL_LIMIT 256
#define EMPTY_MATCH_LIMIT 6

/* A group that is still open. The whole expression is the outermost. */
struct group {
    u64 start;                /* the size of all before it */
    bool can_be_empty;        /* by one of its finished alternatives */
    bool may_be_empty_so_far; /* the present alternative, not counting its last item */
};

struct scan {
    struct group groups[NESTING_LIMIT];
    size_t depth;
    u64 item_start; /* the size of all before the last item */
    bool item_can_be_empty;

    u64 size;          /* with the repetitions written out */
    u64 optional;      /* copies of items that may be left out */
    u64 empty_matches; /* alternatives that can be empty, and word boundaries */
};

/* From an opening bracket to the closing one, or to the last character if there is none. */
static const char *end_of_brackets(const char *at)
{
    at += at[1] == '^';
    at += at[1] == ']';
    while (at[1] && *++at != ']') {
        const char *class_end = text_starts(at, "[:") ? strstr(at, ":]") : NULL;
        at = class_end ? class_end + 1 : at + (*at == '\\' && at[1]);
    }
    return at;
}

static void begin_item(struct scan *scan, bool can_be_empty)
{
    scan->groups[scan->depth].may_be_empty_so_far &= scan->item_can_be_empty;
    scan->item_start = scan->size;
    scan->item_can_be_empty = can_be_empty;
}

static void end_alternative(struct scan *scan)
{
    struct group *group = &scan->groups[scan->depth];
    bool can_be_empty = group->may_be_empty_so_far && scan->item_can_be_empty;
    group->can_be_empty |= can_be_empty;
    scan->empty_matches += can_be_empty;
    group->may_be_empty_so_far = scan->item_can_be_empty = true;
}

/* Takes in the "*", "+" or "{MIN,MAX}" at `at`. Returns its last character. */
static const char *repeat_item(struct scan *scan, const char *at)
{
    u64 least = *at == '+', most = 0;
    if (*at == '{') {
        char *end;
        least = most = strtoull(at + 1, &end, 10);
        if (*end == ',')
            most = strtoull(end + 1, &end, 10);
        at = *end == '}' ? end : end - 1;
    }
    least = MIN(least, SIZE_LIMIT);
    most = MIN(MAX(most, least), SIZE_LIMIT);
    scan->size += (scan->size - scan->item_start) * most;
    scan->optional += most - least + 1;
    scan->item_can_be_empty = !least;
    return at + (at[1] == '?'); /* which only makes it lazy */
}

/* Returns the last character that it took in, or NULL if the expression is too costly. */
static const char *scan_token(struct scan *scan, const char *at)
{
    switch (*at) {
    case '(':
        begin_item(scan, true);
        if (++scan->depth == NESTING_LIMIT)
            return NULL;
        scan->groups[scan->depth] = (struct group){scan->size, .may_be_empty_so_far = true};
        return text_starts(at, "(?:") ? at + 2 : at;
    case '|':
        end_alternative(scan);
        return at;
    case ')':
        if (!scan->depth)
            return NULL;
        end_alternative(scan);
        scan->item_start = scan->groups[scan->depth].start;
        scan->item_can_be_empty = scan->groups[scan->depth--].can_be_empty;
        return at;
    case '?':
        scan->empty_matches += scan->item_can_be_empty;
        scan->item_can_be_empty = true;
        scan->optional++;
        return at + (at[1] == '?');
    case '*':
    case '+':
    case '{':
        return scan->item_can_be_empty ? NULL : repeat_item(scan, at);
    case '[':
        begin_item(scan, false);
        return end_of_brackets(at);
    case '\\':
        begin_item(scan, at[1] == 'b' || at[1] == 'B');
        scan->empty_matches += scan->item_can_be_empty;
        return at + (at[1] != '\0');
    default:
        begin_item(scan, *at == '^' || *at == '$');
        scan->optional += scan->item_can_be_empty;
        return at;
    }
}

bool pattern_is_cheap(const char *expression)
{
    struct scan scan = {.groups = {{.may_be_empty_so_far = true}}, .item_can_be_empty = true};
    for (const char *at = expression; *at; at++) {
        at = scan_token(&scan, at);
        if (!at || ++scan.size > SIZE_LIMIT || scan.optional > OPTIONAL_LIMIT ||
            scan.empty_matches > EMPTY_MATCH_LIMIT)
            return false;
    }
    return true;
}
