#include "exporters/common/markdown.h"

#include "base/text.h"

#include <ctype.h>

#define SHORTEST_FENCE 3

static size_t longest_run_of_backticks(const char *text)
{
    size_t longest = 0;
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        longest = MAX(longest, run);
    }
    return longest;
}

void markdown_write_code(struct out *out, const char *text, enum markdown_place place)
{
    if (!*text)
        return;
    struct out escaped = {0};
    text_escape(&escaped, text, NULL);
    text = out_string(&escaped);

    /* A parser takes one space from each end, unless there are only spaces. */
    bool is_padded =
        text[strspn(text, " ")] && (strchr("` ", text[0]) || strchr("` ", text[escaped.size - 1]));
    size_t fence = longest_run_of_backticks(text) + 1;
    out_repeat(out, '`', fence);
    out_text(out, is_padded ? " " : "");
    for (const char *c = text; *c; c++) {
        if (*c != '|' || place != IN_CELL)
            out_char(out, *c);
        else /* parsers disagree on whether two backslashes escape a bar */
            out_text(out, c > text && c[-1] == '\\' ? "\\x7c" : "\\|");
    }
    out_text(out, is_padded ? " " : "");
    out_repeat(out, '`', fence);
    out_deinit(&escaped);
}

static bool could_be_markup(const char *text)
{
    for (const char *c = text; *c; c++) {
        bool is_plain = isalnum((u8)*c) || (u8)*c >= 0x80 || strchr(" ,%+-/()", *c) ||
                        (*c == '.' && isdigit((u8)c[1]) && c > text && isdigit((u8)c[-1])) ||
                        (*c == '_' && c > text && isalnum((u8)c[-1])) ||
                        (*c == '~' && c == text && c[1] == ' ');
        if (!is_plain)
            return true;
    }
    return false;
}

void markdown_write_word(struct out *out, const char *text, enum markdown_place place)
{
    static const struct escapes backslashes = {.ascii = {['\\'] = "\\\\"}};
    if (could_be_markup(text))
        markdown_write_code(out, text, place);
    else
        text_escape(out, text, &backslashes);
}

void markdown_write_prose(struct out *out, const char *text, enum markdown_place place)
{
    struct out escaped = {0};
    text_escape(&escaped, text, NULL);
    bool in_code = false;
    for (const char *c = out_string(&escaped); *c; c++) {
        in_code ^= *c == '`';
        if (*c == '|' ? place == IN_CELL : !in_code && strchr("\\*_~<[&$", *c))
            out_char(out, '\\');
        out_char(out, *c);
    }
    out_deinit(&escaped);
}

void markdown_write_block(struct out *out, const char *lines)
{
    size_t fence = MAX(longest_run_of_backticks(lines) + 1, SHORTEST_FENCE);
    out_repeat(out, '`', fence);
    out_printf(out, "text\n%s", lines);
    out_repeat(out, '`', fence);
    out_char(out, '\n');
}
