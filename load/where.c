#include "load/where.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

#define BLANKS " \t"

/* The longer spellings come first. */
static const struct spelling {
    const char *text;
    enum where_operator op;
} spellings[] = {
    {"==", WHERE_EQUAL},    {"!=", WHERE_NOT_EQUAL}, {"<=", WHERE_AT_MOST},
    {">=", WHERE_AT_LEAST}, {"=~", WHERE_MATCHES},   {"=", WHERE_EQUAL},
    {"<", WHERE_LESS},      {">", WHERE_GREATER},    {"~", WHERE_MATCHES},
};

static char *copy_trimmed(const char *text, size_t size)
{
    for (; size && strchr(BLANKS, *text); size--)
        text++;
    while (size && strchr(BLANKS, text[size - 1]))
        size--;
    return mem_printf("%.*s", (int)size, text);
}

static bool parse_number(const char *text, long double *number)
{
    char *end;
    *number = strtold(text, &end);
    return end != text && !*end && isfinite(*number);
}

const char *where_init(struct where *where, const char *text)
{
    size_t key_size = strcspn(text, "=!<>~");
    const struct spelling *spelling = spellings, *end = spellings + ARRAY_SIZE(spellings);
    while (spelling < end && !text_starts(text + key_size, spelling->text))
        spelling++;
    *where = (struct where){.key = copy_trimmed(text, key_size)};
    if (spelling == end || !*where->key)
        return "a label, one of = != < <= > >= ~, and a value, in quotes, as in 'cpu<4'";

    const char *value = text + key_size + strlen(spelling->text);
    where->op = spelling->op;
    where->value = copy_trimmed(value, strlen(value));
    where->is_number = parse_number(where->value, &where->number);
    if (where->op == WHERE_MATCHES)
        return pattern_add(&where->pattern, *where->value ? where->value : "^")
                   ? NULL
                   : "a regular expression after ~";
    return where->is_number || where->op <= WHERE_NOT_EQUAL ? NULL : "a number after < or >";
}

void where_deinit(struct where *where)
{
    free(where->key);
    free(where->value);
    pattern_deinit(&where->pattern);
}

bool is_spelling_of_comm(const char *typed, const char *comm)
{
    for (; *comm && (*typed == *comm || (*typed == '_' && *comm == ' ')); comm++)
        typed++;
    return !*typed && !*comm;
}

static bool is_equal(const struct where *where, const struct raw_label *label)
{
    if (!label->text)
        return where->is_number && (long double)label->number == where->number;
    return text_equal(label->key, COMM_KEY) ? is_spelling_of_comm(where->value, label->text)
                                            : text_equal(where->value, label->text);
}

static bool matches(const struct where *where, const struct raw_label *label)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, label->number);
    return pattern_matches(&where->pattern, label->text ? label->text : digits);
}

/* Go programs can only set labels of text, so text that spells a number is compared as one. */
static bool is_in_order(const struct where *where, const struct raw_label *label)
{
    long double number = (long double)label->number;
    if (label->text && !parse_number(label->text, &number))
        return false;
    if (number == where->number)
        return where->op == WHERE_AT_MOST || where->op == WHERE_AT_LEAST;
    return (number < where->number) == (where->op == WHERE_LESS || where->op == WHERE_AT_MOST);
}

bool where_holds(const struct where *where, const raw_label_list *labels)
{
    bool is_met = false;
    vec_foreach (label, labels) {
        if (!is_met && text_equal(label->key, where->key))
            is_met = where->op <= WHERE_NOT_EQUAL ? is_equal(where, label)
                     : where->op == WHERE_MATCHES ? matches(where, label)
                                                  : is_in_order(where, label);
    }
    return is_met != (where->op == WHERE_NOT_EQUAL);
}
