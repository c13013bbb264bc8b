#include "parser/folded.h"

#include "base/lines.h"
#include "base/text.h"

#include <math.h>

#define DECIMAL_LIMIT 9
#define EXPONENT_LIMIT 400
#define DIGITS "0123456789"

/* digits times 10 to the power of exponent */
struct decimal {
    u64 digits;
    int exponent;
};

struct raw_line {
    struct folded_bad_line place;
    char *start;
    unsigned numbers;         /* at its end: 0, 1 or 2 */
    char *stack_end[2];       /* if it has one count, and if it has two */
    struct decimal values[2]; /* the last first */
};

typedef VEC(struct raw_line) raw_lines;

bool folded_recognises(struct span start)
{
    bool utf16 = start.size >= 2 && start.bytes[0] + start.bytes[1] == 0xff + 0xfe;
    return utf16 || !memchr(start.bytes, 0, start.size);
}

void folded_deinit(struct folded *folded)
{
    vec_deinit(&folded->lines);
    vec_deinit(&folded->bad_lines);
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
        line->stack_end[line->numbers] = end;
    }
}

static void split_lines(struct out *text, raw_lines *lines)
{
    struct lines reader = lines_of(text);
    for (char *start; (start = lines_next(&reader));) {
        bool is_comment = start[0] == '#' && (!start[1] || text_is_blank(start[1]));
        if (!*start || is_comment)
            continue;
        vec_push(lines, {.place = {reader.number, start - text->bytes}, .start = start});
        find_numbers(vec_last(lines));
    }
}

static unsigned count_columns(const raw_lines *lines)
{
    vec_foreach (line, lines) {
        if (line->numbers == 1)
            return 1;
    }
    return 2;
}

/* As many decimals as the counts use, or as leave room for their sum. */
static void choose_unit(struct folded *folded, const raw_lines *lines)
{
    double sum = 0;
    int decimals = 0;
    vec_foreach (line, lines) {
        for (unsigned i = 0; i < folded->counts && line->numbers >= folded->counts; i++) {
            struct decimal value = line->values[i];
            sum += value.digits
                       ? (double)value.digits * (value.exponent ? pow(10, value.exponent) : 1)
                       : 0;
            decimals = MAX(decimals, MIN(-value.exponent, DECIMAL_LIMIT));
        }
    }
    while (decimals && sum * pow(10, decimals) >= 0x1p62)
        decimals--;
    folded->decimals = decimals;
    folded->overflows = sum > 0x1p63;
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

void folded_parse(struct folded *folded, struct out *text, unsigned counts)
{
    raw_lines lines = {0};
    split_lines(text, &lines);
    *folded = (struct folded){.counts = counts ? counts : count_columns(&lines)};
    choose_unit(folded, &lines);

    vec_foreach (line, &lines) {
        if (line->numbers < folded->counts) {
            if (folded->bad_line_count++ < FOLDED_BAD_LINES_LISTED)
                vec_push(&folded->bad_lines, line->place);
            continue;
        }
        *line->stack_end[folded->counts - 1] = '\0';
        u64 before = folded->counts == 2 ? in_unit(line->values[1], folded->decimals) : 0;
        vec_push(&folded->lines,
                 {line->start, {before, in_unit(line->values[0], folded->decimals)}});
    }
    vec_deinit(&lines);
}
