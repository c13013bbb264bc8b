#include "base/pattern.h"

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

#define COMPILE_OPTIONS (PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY)
#define ELLIPSIS "…"
#define ESCAPED_LETTERS "dDwWsSbBAztnrfx"

#define FREE_STEPS 4096
#define STEPS_BEFORE_DFA 1000000
#define HEAP_LIMIT_KIB (64 * KIB)

void pattern_deinit(struct pattern *pattern)
{
    vec_foreach (expression, &pattern->expressions)
        pcre2_code_free(*expression);
    vec_deinit(&pattern->expressions);
}

/* Whether a "(" opens a plain group, or one that only sets the flags i and s. */
static bool is_regular_group(const char *at)
{
    return at[1] == '?' ? strchr(":)", at[2 + strspn(at + 2, "is-")]) != NULL : at[1] != '*';
}

/*
 * Copies an expression, and escapes the literals of POSIX that PCRE2 would refuse: an unmatched
 * ")",
 * "[.x.]", "[=x=]" and the colon in "[::]". Returns false for what is not regular, such as a back
 * reference, since pcre2_dfa_match() could not match that.
 */
static bool copy_regular(struct out *out, const char *at)
{
    const char *set = NULL; /* the first member of the open bracket expression */
    for (size_t depth = 0; *at; out_char(out, *at++)) {
        while (set && at[0] == '[' && (at[1] == '.' || at[1] == '=') && at[2] && at[3] == at[1] &&
               at[4] == ']' && at[5]) {
            out_printf(out, "\\x%02x", (u8)at[2]);
            at += strlen("[.x.]");
        }
        if (*at == '\\') {
            out_char(out, *at++);
            if (!*at || (isalnum((u8)*at) && !strchr(ESCAPED_LETTERS, *at)))
                return false;
        } else if (set && text_starts(at, "[:")) {
            const char *end = at + 2 + strspn(at + 2, "abcdefghijklmnopqrstuvwxyz");
            if (!text_starts(end, ":]"))
                return false;
            out_bytes(out, at, end + 1 - at);
            at = end + 1;
        } else if (set) {
            out_text(out, at == set && strchr(":.=", *at) ? "\\" : "");
            set = *at == ']' && at > set ? NULL : set;
        } else if (*at == '[') {
            set = at + 1 + (at[1] == '^');
        } else if (*at == '(') {
            if (!is_regular_group(at))
                return false;
            depth++;
        } else if (*at == ')') {
            out_text(out, depth ? "" : "\\");
            depth -= depth > 0;
        } else if (text_starts(at, "{,")) { /* which is plain text before PCRE2 10.43 */
            out_text(out, "{0");
            at++;
        }
    }
    return true;
}

/* Tables write "…" for what they leave out of a name, so in an expression it matches anything. */
static void copy_with_wildcards(struct out *out, const char *at)
{
    while (*at) {
        if (text_starts(at, ELLIPSIS)) {
            out_text(out, ".*");
            at += strlen(ELLIPSIS);
            continue;
        }
        if (at[0] == '\\' && at[1])
            out_char(out, *at++);
        out_char(out, *at++);
    }
}

static pcre2_code *compile(const char *expression, u32 options)
{
    struct out expanded = {0}, copy = {0};
    copy_with_wildcards(&expanded, expression);
    pcre2_code *code = NULL;
    int failure = 0;
    size_t offset;
    if (copy_regular(&copy, out_string(&expanded)))
        code = pcre2_compile((const u8 *)copy.bytes, copy.size, COMPILE_OPTIONS | options, &failure,
                             &offset, NULL);
    out_deinit(&expanded);
    out_deinit(&copy);
    if (failure == PCRE2_ERROR_HEAP_FAILED)
        out_of_memory();
    return code;
}

void *pattern_compile_with_groups(const char *expression)
{
    return compile(expression, 0);
}

bool pattern_add(struct pattern *pattern, const char *expression)
{
    if (!*expression)
        return true;
    pcre2_code *code = compile(expression, PCRE2_NO_AUTO_CAPTURE);
    if (code)
        vec_push(&pattern->expressions, code);
    return code;
}

static enum match_result result_of(int status)
{
    return status >= 0 ? MATCH_YES : status == PCRE2_ERROR_NOMATCH ? MATCH_NO : MATCH_GAVE_UP;
}

/* Backtracking is the fast way, but it can take exponential time, so it gets a number of steps. */
static enum match_result backtrack(const pcre2_code *code, const char *text, u32 steps)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (!data || !limits)
        out_of_memory();
    pcre2_set_match_limit(limits, steps);
    pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
    int status = pcre2_match(code, (const u8 *)text, strlen(text), 0, 0, data, limits);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    return result_of(status);
}

/* This takes polynomial time. With a regular expression it can fail only for want of memory. */
static enum match_result run_dfa(const pcre2_code *code, const char *text)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    int status = PCRE2_ERROR_DFA_WSSIZE;
    for (size_t size = KIB; data && status == PCRE2_ERROR_DFA_WSSIZE && size < 64 * MIB;
         size *= 4) {
        int *workspace = mem_alloc(size, sizeof(int));
        status = pcre2_dfa_match(code, (const u8 *)text, strlen(text), 0, PCRE2_DFA_SHORTEST, data,
                                 NULL, workspace, size);
        free(workspace);
    }
    pcre2_match_data_free(data);
    if (result_of(status) == MATCH_GAVE_UP)
        out_of_memory();
    return result_of(status);
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    enum match_result result = MATCH_NO;
    for (size_t i = 0; text && result == MATCH_NO && i < pattern->expressions.count; i++) {
        result = backtrack(pattern->expressions.items[i], text, STEPS_BEFORE_DFA);
        if (result == MATCH_GAVE_UP)
            result = run_dfa(pattern->expressions.items[i], text);
    }
    return result == MATCH_YES;
}

enum match_result pattern_try_match(const struct pattern *pattern, const char *text,
                                    u64 *steps_left)
{
    enum match_result result = MATCH_NO;
    for (size_t i = 0; text && result == MATCH_NO && i < pattern->expressions.count; i++) {
        /* PCRE2 does not say how many steps it took, so the limit is raised until it suffices. */
        result = backtrack(pattern->expressions.items[i], text, FREE_STEPS);
        for (u32 steps = 2 * FREE_STEPS; steps && result == MATCH_GAVE_UP; steps *= 2) {
            u64 cost = steps * (u64)(1 + strlen(text) / KIB); /* one step may scan all the text */
            if (cost > *steps_left)
                break;
            *steps_left -= cost;
            result = backtrack(pattern->expressions.items[i], text, steps);
        }
    }
    return result;
}
