#include "base/pattern.h"

#include "base/text.h"

#include <ctype.h>

#define IGNORE_CASE "(?i)"
#define PLAIN_GROUP "(?:"

void pattern_deinit(struct pattern *pattern)
{
    vec_foreach (expression, &pattern->expressions) {
        regfree(*expression);
        free(*expression);
    }
    vec_deinit(&pattern->expressions);
}

/* What \d and its kin stand for, as it is spelled within brackets. */
static const char *class_named(char letter)
{
    return letter == 'd'   ? "0-9"
           : letter == 'w' ? "[:alnum:]_"
           : letter == 's' ? "[:space:]"
                           : NULL;
}

static bool respell_escape(struct out *out, char c)
{
    const char *class = class_named((char)tolower((u8)c));
    if (class)
        out_printf(out, "[%s%s]", isupper((u8)c) ? "^" : "", class);
    else if (c && strchr("bB\\.[()*+?{|^$", c))
        out_printf(out, "\\%c", c);
    else if (ispunct((u8)c) || c == ' ') /* glibc has its own meanings for \< and the like */
        out_char(out, c);
    else
        return false;
    return true;
}

/* From after an opening bracket. Returns what follows the closing one, or NULL. */
static const char *respell_brackets(struct out *out, const char *at)
{
    out_char(out, '[');
    if (*at == '^')
        out_char(out, *at++);
    for (const char *first = at; *at != ']' || at == first; at++) {
        const char *class_end = text_starts(at, "[:") ? strstr(at, ":]") : NULL;
        if (class_end) {
            out_bytes(out, at, class_end + 2 - at);
            at = class_end + 1;
        } else if (*at == '\\' && class_named(at[1])) {
            out_text(out, class_named(*++at));
        } else if (*at == '\\' && ispunct((u8)at[1])) {
            out_printf(out, "[.%c.]", *++at);
        } else if (*at && *at != '\\') {
            out_char(out, *at);
        } else {
            return NULL;
        }
    }
    out_char(out, ']');
    return at + 1;
}

static bool respell(struct out *out, const char *at)
{
    while (at && *at) {
        if (*at == '\\') {
            at = respell_escape(out, at[1]) ? at + 2 : NULL;
        } else if (*at == '[') {
            at = respell_brackets(out, at + 1);
        } else {
            /* Neither laziness nor capturing changes whether there is a match. */
            bool is_lazy = strchr("*+?}", *at) && at[1] == '?';
            out_char(out, *at);
            at += text_starts(at, PLAIN_GROUP) ? strlen(PLAIN_GROUP) : is_lazy ? 2 : 1;
        }
    }
    return at;
}

bool pattern_add(struct pattern *pattern, const char *expression)
{
    if (!*expression)
        return true;
    bool ignores_case = text_starts(expression, IGNORE_CASE);
    struct out posix = {0};
    regex_t *compiled = NEW(regex_t);
    bool is_sound = respell(&posix, expression + (ignores_case ? strlen(IGNORE_CASE) : 0)) &&
                    regcomp(compiled, out_string(&posix),
                            REG_EXTENDED | REG_NOSUB | (ignores_case ? REG_ICASE : 0)) == 0;
    if (is_sound)
        vec_push(&pattern->expressions, compiled);
    else
        free(compiled);
    out_deinit(&posix);
    return is_sound;
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    for (size_t i = 0; text && i < pattern->expressions.count; i++) {
        if (regexec(pattern->expressions.items[i], text, 0, NULL, 0) == 0)
            return true;
    }
    return false;
}
