#include "base/substitution.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

static const char *find_divider(const char *rule)
{
    const char *divider = NULL;
    for (const char *at = rule; *at; at++) {
        if (*at == '=')
            divider = at;
        at += *at == '\\' && at[1];
    }
    return divider;
}

/* Returns the highest group that the text refers to. */
static u32 translate_replacement(struct out *out, const char *at)
{
    u32 highest = 0;
    for (; *at; at++) {
        if ((*at == '\\' || *at == '$') && isdigit((u8)at[1])) {
            out_printf(out, "${%c}", *++at);
            highest = MAX(highest, (u32)(*at - '0'));
            continue;
        }
        at += *at == '\\' && at[1];
        out_text(out, *at == '$' ? "$" : "");
        out_char(out, *at);
    }
    return highest;
}

const char *substitution_init(struct substitution *self, const char *rule)
{
    *self = (struct substitution){0};
    const char *divider = find_divider(rule);
    if (!divider || divider == rule)
        return "REGEX=TEXT, such as '^worker_\\d+$=worker'";
    char *expression = mem_printf("%.*s", (int)(divider - rule), rule);
    self->expression = pattern_compile_with_groups(expression);
    free(expression);
    if (!self->expression)
        return "a regular expression before the =; to match one of .[()*+?{|^$ literally, put \\ "
               "before it";

    struct out replacement = {0};
    u32 groups = 0, highest = translate_replacement(&replacement, divider + 1);
    self->replacement = mem_strdup(out_string(&replacement));
    out_deinit(&replacement);
    pcre2_pattern_info(self->expression, PCRE2_INFO_CAPTURECOUNT, &groups);
    return highest <= groups ? NULL
                             : "a TEXT that refers only to groups that exist in REGEX; for a "
                               "literal dollar sign, write \\$";
}

void substitution_deinit(struct substitution *self)
{
    pcre2_code_free(self->expression);
    free(self->replacement);
}

/* Returns the number of replacements, or an error of PCRE2. */
static int replace(const struct substitution *self, const char *text, u32 options, struct out *out)
{
    int count = PCRE2_ERROR_NOMEMORY;
    /* If the result does not fit, the first round tells its size. */
    size_t size = strlen(text) + strlen(self->replacement) + 1;
    for (int round = 0; round < 2 && count == PCRE2_ERROR_NOMEMORY; round++) {
        u8 *result = mem_alloc(size, 1);
        count = pcre2_substitute(
            self->expression, (const u8 *)text, PCRE2_ZERO_TERMINATED, 0,
            options | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH, NULL, NULL,
            (const u8 *)self->replacement, PCRE2_ZERO_TERMINATED, result, &size);
        if (count > 0)
            out_bytes(out, result, size);
        free(result);
    }
    if (count == PCRE2_ERROR_NOMEMORY)
        out_of_memory();
    return count;
}

enum match_result substitute(const struct substitution *self, const char *text, struct out *out)
{
    /* PCRE2 would match ".*" twice, the second time to nothing. So "^" needs a try of its own. */
    int count = replace(self, text, PCRE2_SUBSTITUTE_GLOBAL | PCRE2_NOTEMPTY, out);
    if (!count)
        count = replace(self, text, 0, out);
    return count > 0 ? MATCH_YES : count ? MATCH_GAVE_UP : MATCH_NO;
}
