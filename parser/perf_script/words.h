/*
 * Pieces of one line of text, and the blank-separated words in them. perf prints most fields
 * right-aligned in columns of a fixed width, so a word also knows how wide its column is. All of it
 * is borrowed from the line, which need not end in a NUL.
 */
#pragma once

#include "base/text.h"

struct slice {
    const char *start, *end;
};

struct word {
    struct slice text; /* empty at the end of the line */
    size_t width;      /* with the blanks before it */
};

#define ADDRESS_DIGITS 16

static inline size_t slice_size(struct slice text)
{
    return text.end - text.start;
}

static inline bool slice_starts(struct slice text, const char *prefix)
{
    return slice_size(text) >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static inline bool slice_ends(struct slice text, const char *suffix)
{
    size_t size = strlen(suffix);
    return slice_size(text) >= size && memcmp(text.end - size, suffix, size) == 0;
}

static inline bool slice_equal(struct slice text, const char *other)
{
    return slice_size(text) == strlen(other) && slice_starts(text, other);
}

/* The first occurrence, or NULL. */
static inline const char *slice_find(struct slice text, const char *part)
{
    return memmem(text.start, slice_size(text), part, strlen(part));
}

/* Whether the text is not empty, and has only characters of `set`. */
static inline bool slice_is_made_of(struct slice text, const char *set)
{
    const char *at = text.start;
    while (at < text.end && *at && strchr(set, *at))
        at++;
    return at == text.end && at > text.start;
}

static inline struct slice slice_trim(struct slice text)
{
    while (text.start < text.end && text_is_blank(*text.start))
        text.start++;
    while (text.start < text.end && text_is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Removes the first word from `rest`. */
static inline struct word take_word(struct slice *rest)
{
    const char *column = rest->start, *start = column;
    while (start < rest->end && text_is_blank(*start))
        start++;
    const char *end = start;
    while (end < rest->end && !text_is_blank(*end))
        end++;
    rest->start = end;
    return (struct word){{start, end}, end - column};
}

static inline struct word first_word(struct slice text)
{
    return take_word(&text);
}

static inline struct slice last_word(struct slice text)
{
    text = slice_trim(text);
    const char *start = text.end;
    while (start > text.start && !text_is_blank(start[-1]))
        start--;
    return (struct slice){start, text.end};
}

/* These two are false unless the whole text is a number that fits. */
static inline bool slice_to_decimal(struct slice text, u64 *value)
{
    u64 sum = 0;
    for (const char *at = text.start; at < text.end; at++) {
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    }
    *value = sum;
    return text.start < text.end;
}

static inline bool slice_to_address(struct slice text, u64 *value)
{
    u64 sum = 0;
    for (const char *at = text.start; at < text.end; at++) {
        bool is_digit = *at >= '0' && *at <= '9';
        if (!is_digit && (*at < 'a' || *at > 'f'))
            return false;
        sum = sum << 4 | (is_digit ? *at - '0' : *at - 'a' + 10);
    }
    *value = sum;
    return text.start < text.end && slice_size(text) <= ADDRESS_DIGITS;
}
