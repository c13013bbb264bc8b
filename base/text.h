/*
 * Strings, and making text from outside safe to show.
 *
 * A name in a recording is any bytes but NUL. Every output passes such names through
 * text_escape(), so that what comes out is valid UTF-8 with no control characters.
 */
#pragma once

#include "base/io/out.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
    return (!*prefix || *text == *prefix) && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix);

/* Whether it is one or more decimal digits, and nothing else. */
static inline bool text_is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static inline bool span_starts(struct span span, const char *prefix, size_t size)
{
    return span.size >= size && memcmp(span.bytes, prefix, size) == 0;
}

static inline bool text_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* What a format writes for some ASCII characters. Entries left NULL get the usual treatment. */
struct escapes {
    const char *ascii[128];
};

/*
 * Writes `text`, with `escapes` (which may be NULL) applied. Control characters, characters that
 * reorder or break lines, and bytes that are not UTF-8 become \xNN, whose backslash is subject to
 * `escapes` in its turn.
 */
void text_escape(struct out *out, const char *text, const struct escapes *escapes);

/* Quotes `text` for a shell command that is suggested to the user. The caller frees it. */
char *text_shell_word(const char *text);

/* The columns that escaped text takes on a terminal, whatever the user's locale. */
size_t text_width(const char *text);

/* The bytes in as much of the start of escaped text as fits in `width` columns. */
size_t text_prefix_size(const char *text, size_t width);

/* The longest end of escaped text that fits in `width` columns. */
const char *text_suffix(const char *text, size_t width);

/* 1234567 as "1,234,567". */
void text_grouped(struct out *out, u64 value);

/* `value` over 10 to the power of `decimals`, with no zeros at the end: "2.5", "3". */
void text_fixed_point(struct out *out, u64 value, u32 decimals);

/* "1 sample", "1,200 samples". */
void text_count(struct out *out, u64 count, const char *noun);

/* Rounds halves up, as people expect, where printf rounds them to even. */
void text_rounded(struct out *out, double value, int decimals);

/* Keeps `digits` significant digits, and all before the point: "0.00125", "1.5", "12346". */
void text_significant(struct out *out, double value, int digits);

/* "1.25 s", "830 ms". */
void text_duration(struct out *out, u64 nanoseconds);

/* Reads a hexadecimal number, with or without 0x, and the blanks that must follow it. */
bool text_hex_field(char **at, u64 *value);
