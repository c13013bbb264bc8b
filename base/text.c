#include "base/text.h"

#include "base/io/file.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <wchar.h>

bool text_ends(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && text_equal(text + size - suffix_size, suffix);
}

static bool is_continuation(u8 byte)
{
    return (byte & 0xc0) == 0x80;
}

static bool is_printable(u32 code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool direction = code == 0x61c || code == 0x200e || code == 0x200f;
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return !control && !layout && !direction && !surrogate && code != 0xfffe && code != 0xffff &&
           code <= 0x10ffff;
}

/* Returns the size of the UTF-8 character at `at`, or 0 if it is badly encoded. */
static size_t decode_utf8(const u8 *at, u32 *code)
{
    static const u32 least_of_size[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *code = *at;
    if (*at < 0xc0 || *at >= 0xf8)
        return *at < 0x80;

    size_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    *code &= 0x7f >> size;
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(at[i]))
            return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    return *code >= least_of_size[size] ? size : 0;
}

/* The size of the character at `at` if it is printable and well encoded, else 0. */
static size_t printable_size(const u8 *at)
{
    if (*at < 0x80)
        return is_printable(*at);
    u32 code;
    size_t size = decode_utf8(at, &code);
    return is_printable(code) ? size : 0;
}

void text_escape(struct out *out, const char *text, const struct escapes *escapes)
{
    const char *backslash = escapes && escapes->ascii['\\'] ? escapes->ascii['\\'] : "\\";
    const u8 *plain = (const u8 *)text, *at = plain;
    while (*at) {
        const char *replacement = escapes && *at < 0x80 ? escapes->ascii[*at] : NULL;
        size_t size = replacement ? 0 : *at >= ' ' && *at < 0x7f ? 1 : printable_size(at);
        if (size) {
            at += size;
            continue;
        }
        out_bytes(out, plain, at - plain);
        if (replacement)
            out_text(out, replacement);
        else
            out_printf(out, "%sx%02x", backslash, *at);
        plain = ++at;
    }
    out_bytes(out, plain, at - plain);
}

char *text_shell_word(const char *text)
{
    static const struct escapes quotes = {.ascii = {['\''] = "'\\''"}};
    bool plain = *text;
    for (const char *c = text; *c; c++)
        plain &= isalnum((u8)*c) || strchr("/._-+:,=@", *c);
    struct out word = {0};
    out_text(&word, plain ? "" : "'");
    text_escape(&word, text, &quotes);
    out_text(&word, plain ? "" : "'");
    out_string(&word);
    return word.bytes;
}

/* wcwidth() answers for a locale. Output is always UTF-8, so the user's own is never asked. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8_locale)
        file_check_descriptors_are_left("the locale C.UTF-8");
}

/* The columns of the character that starts at `at`, or 0 in the middle of a character. */
static size_t width_at(const char *at)
{
    u32 code;
    if (decode_utf8((const u8 *)at, &code) <= 1)
        return !is_continuation(*at);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += width_at(text);
    return width;
}

size_t text_prefix_size(const char *text, size_t width)
{
    size_t size = 0;
    for (; text[size] && width_at(text + size) <= width; size++)
        width -= width_at(text + size);
    return size;
}

const char *text_suffix(const char *text, size_t width)
{
    for (size_t left = text_width(text); *text && (left > width || !width_at(text)); text++)
        left -= width_at(text);
    return text;
}

void text_grouped(struct out *out, u64 value)
{
    u64 scale = 1;
    while (value / scale >= 1000)
        scale *= 1000;
    out_decimal(out, value / scale);
    while (scale /= 1000)
        out_printf(out, ",%03" PRIu64, value / scale % 1000);
}

void text_fixed_point(struct out *out, u64 value, u32 decimals)
{
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    u64 scale = power_of_ten(decimals);
    out_decimal(out, value / scale);
    if (decimals)
        out_printf(out, ".%0*" PRIu64, (int)decimals, value % scale);
}

void text_count(struct out *out, u64 count, const char *noun)
{
    text_grouped(out, count);
    out_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void text_rounded(struct out *out, double value, int decimals)
{
    double scale = pow(10, decimals);
    out_printf(out, "%.*f", decimals, round(value * scale) / scale);
}

void text_significant(struct out *out, double value, int digits)
{
    int decimals = value > 0 ? MAX(digits - 1 - (int)floor(log10(value)), 0) : 0;
    struct out number = {0};
    text_rounded(&number, value, decimals);
    while (decimals && number.bytes[number.size - 1] == '0')
        number.size--;
    out_bytes(out, number.bytes, number.size - (number.bytes[number.size - 1] == '.'));
    out_deinit(&number);
}

void text_duration(struct out *out, u64 nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    text_rounded(out, value, decimals);
    out_printf(out, " %s", units[unit]);
}

/* Returns -1 for any other character. A branch on whether it is a letter would be mispredicted. */
static int hex_digit(char c)
{
    static const u8 values_plus_one[UINT8_MAX + 1] = {
        ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, /* digits */
        ['A'] = 11, 12, 13, 14, 15, 16,              /* upper case */
        ['a'] = 11, 12, 13, 14, 15, 16,              /* lower case */
    };
    return values_plus_one[(u8)c] - 1;
}

bool text_hex_field(char **at, u64 *value)
{
    char *digits = *at + ((*at)[0] == '0' && ((*at)[1] == 'x' || (*at)[1] == 'X') ? 2 : 0);
    char *end = digits;
    u64 number = 0;
    for (int digit; (digit = hex_digit(*end)) >= 0; end++)
        number = number << 4 | (u64)digit;
    if (end == digits || end - digits > 16 || !text_is_blank(*end))
        return false;
    while (text_is_blank(*end))
        end++;
    *at = end;
    *value = number;
    return true;
}
