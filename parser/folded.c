#include "parser/folded.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define DECIMAL_LIMIT 9
#define EXPONENT_LIMIT 400
#define DIGITS "0123456789"

/* digits times 10 to the power of exponent */
struct decimal {
    u64 digits;
    int exponent;
};

struct raw_line {
    char *start;
    unsigned numbers;         /* at its end: 0, 1 or 2 */
    size_t stack_size[2];     /* if it has one count, and if it has two */
    struct decimal values[2]; /* the last first */
};

/* What the text is if its lines have so many counts. */
struct reading {
    struct folded folded;
    double sum;
};

bool folded_recognises(struct span start)
{
    bool utf16 = start.size >= 2 && start.bytes[0] + start.bytes[1] == 0xff + 0xfe;
    return utf16 || !memchr(start.bytes, 0, start.size);
}

static bool parse_decimal(const char *at, const char *end, struct decimal *number)
{
    *number = (struct decimal){0};
    bool has_digit = false, in_fraction = false;
    for (; at < end && (strchr(DIGITS, *at) || (*at == '.' && !in_fraction)); at++) {
        bool has_room = number->digits <= (UINT64_MAX - 9) / 10;
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        has_digit = true;
        number->digits = has_room ? number->digits * 10 + (*at - '0') : number->digits;
        number->exponent += has_room ? -in_fraction : !in_fraction;
    }
    if (at + 1 < end && (*at == 'e' || *at == 'E') && strchr("+-" DIGITS, at[1])) {
        char *stop;
        long exponent = strtol(at + 1, &stop, 10);
        number->exponent += (int)MAX(MIN(exponent, EXPONENT_LIMIT), -EXPONENT_LIMIT);
        at = stop;
    }
    for (; number->exponent < 0 && number->digits % 10 == 0; number->exponent++)
        number->digits /= 10;
    return has_digit && at == end;
}

/* Finds up to two numbers at the end of a line, with some stack left before them. */
static void find_numbers(struct raw_line *line)
{
    char *end = line->start + strlen(line->start);
    for (; line->numbers < 2; line->numbers++) {
        char *word = end;
        while (word > line->start && !text_is_blank(word[-1]))
            word--;
        if (word == line->start || !parse_decimal(word, end, &line->values[line->numbers]))
            return;
        for (end = word; text_is_blank(end[-1]);)
            end--;
        line->stack_size[line->numbers] = end - line->start;
    }
}

/* Passes over blank lines and comments. */
static bool next_raw_line(struct lines *lines, struct raw_line *line)
{
    for (char *start; (start = lines_next(lines));) {
        bool is_comment = start[0] == '#' && (!start[1] || text_is_blank(start[1]));
        if (*start && !is_comment) {
            *line = (struct raw_line){.start = start};
            find_numbers(line);
            return true;
        }
    }
    return false;
}

static void take_in(struct reading *reading, const struct raw_line *line,
                    struct folded_bad_line place)
{
    struct folded *folded = &reading->folded;
    if (line->numbers < folded->counts) {
        if (folded->bad_line_count < FOLDED_BAD_LINES_LISTED)
            folded->bad_lines[folded->bad_line_count] = place;
        folded->bad_line_count++;
        return;
    }
    folded->line_count++;
    folded->has_frames = folded->has_frames || strchr(line->start, ';');
    for (const struct decimal *value = line->values; value < line->values + folded->counts;
         value++) {
        if (value->digits)
            reading->sum +=
                (double)value->digits * (value->exponent ? pow(10, value->exponent) : 1);
        if (value->exponent < 0)
            folded->decimals = MAX(folded->decimals, (u32)MIN(-value->exponent, DECIMAL_LIMIT));
    }
}

/* The text is read twice, since to keep each line could take twenty times its size. */
void folded_survey(struct folded *folded, struct out *text, unsigned counts)
{
    struct lines all = lines_of(text), rest = all;
    struct reading one = {.folded.counts = 1}, two = {.folded.counts = 2};
    for (struct raw_line line; next_raw_line(&rest, &line);) {
        struct folded_bad_line place = {rest.number, line.start - text->bytes};
        take_in(&one, &line, place);
        take_in(&two, &line, place);
    }
    bool has_two = counts ? counts == 2 : two.folded.line_count == one.folded.line_count;
    const struct reading *chosen = has_two ? &two : &one;
    *folded = chosen->folded;
    folded->unread = all;
    folded->overflows = chosen->sum > 0x1p63;
    /* As many decimals as the counts use, or as leave room for their sum. */
    while (folded->decimals && chosen->sum * pow(10, folded->decimals) >= 0x1p62)
        folded->decimals--;
}

static u64 in_unit(struct decimal number, u32 decimals)
{
    int shift = number.exponent + (int)decimals;
    for (; shift > 0; shift--)
        number.digits *= 10;
    for (; shift < 0; shift++)
        number.digits = number.digits / 10 + (shift == -1 && number.digits % 10 >= 5);
    return number.digits;
}

bool folded_next_line(struct folded *folded, struct folded_line *line)
{
    for (struct raw_line raw; next_raw_line(&folded->unread, &raw);) {
        if (raw.numbers < folded->counts)
            continue;
        raw.start[raw.stack_size[folded->counts - 1]] = '\0';
        u64 before = folded->counts == 2 ? in_unit(raw.values[1], folded->decimals) : 0;
        *line = (struct folded_line){raw.start, {before, in_unit(raw.values[0], folded->decimals)}};
        return true;
    }
    return false;
}
