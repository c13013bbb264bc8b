#include "exporters/annotate/shown_lines.h"

#define LINES_AROUND 3
#define LONGEST_DECLARATION 20 /* in lines, up to the brace that opens the function */

/* A gap is folded only if it is longer than this, since the fold takes a line itself. */
#define LONGEST_UNFOLDED_GAP 2

/* Adds the lines from `first` up to `end`, as far as the file has them. */
static void add_text(shown_lines *lines, struct source_lines *source, text_id file, u64 first,
                     u64 end)
{
    for (u64 line = first; line < end; line++) {
        const char *text = source_lines_get(source, file, (u32)line);
        if (!text)
            break;
        vec_push(lines, {.file = file, .line = (u32)line, .item = NO_ID, .text = text});
    }
}

/*
 * Debug information does not say on which line a function ends, so its braces are counted from its
 * first line. One in a string or a comment can mislead, but only about which cold lines are shown.
 * Returns 0 if the end is not found.
 */
static u32 find_last_line(struct source_lines *source, text_id file, u32 first_line)
{
    long depth = 0;
    bool has_begun = false;
    const char *text;
    for (u32 line = first_line; (text = source_lines_get(source, file, line)); line++) {
        for (const char *c = text; *c; c++) {
            depth += (*c == '{') - (*c == '}');
            has_begun |= *c == '{';
        }
        if (has_begun && depth <= 0)
            return line;
        if (!has_begun && line - first_line == LONGEST_DECLARATION)
            break;
    }
    return 0;
}

static void add_ending(shown_lines *lines, struct source_lines *source, u32 first_line)
{
    text_id file = vec_last(lines)->file;
    u64 next = (u64)vec_last(lines)->line + 1, last = find_last_line(source, file, first_line);
    bool folds = !last || last > next + LINES_AROUND + LONGEST_UNFOLDED_GAP;
    add_text(lines, source, file, next, folds ? next + LINES_AROUND : last + 1);
    if (folds && last)
        add_text(lines, source, file, last, last + 1);
    while (vec_last(lines)->item == NO_ID && !*vec_last(lines)->text)
        lines->count--;
}

shown_lines choose_shown_lines(const struct annotation *annotation, u32 function,
                               struct source_lines *source)
{
    shown_lines lines = {0};
    u32 first_line = 0; /* of the function that the last line is in, or 0 */
    vec_foreach (id, &annotation->functions.items[function].items) {
        const struct annotation_item *item = &annotation->items.items[*id];
        text_id file = item->key.file;
        u64 line = item->key.line;
        const char *text = source_lines_get(source, file, line);
        if (!text && !annotation_item_is_hot(annotation, *id))
            continue;

        u64 first = item->begins_function ? line : line - MIN(line - !!line, LINES_AROUND);
        if (lines.count && vec_last(&lines)->file == file && !item->begins_function) {
            u64 next = (u64)vec_last(&lines)->line + 1;
            if (first <= next + LINES_AROUND + LONGEST_UNFOLDED_GAP)
                first = next;
            else
                add_text(&lines, source, file, next, next + LINES_AROUND);
        } else if (lines.count) {
            add_ending(&lines, source, first_line);
            while (vec_last(&lines)->item == NO_ID && vec_last(&lines)->file == file &&
                   vec_last(&lines)->line >= line)
                lines.count--;
            first_line = 0;
        }
        add_text(&lines, source, file, first, line);
        vec_push(&lines, {.file = file, .line = line, .item = *id, .text = text});
        first_line = item->begins_function ? line : first_line;
    }
    if (lines.count)
        add_ending(&lines, source, first_line);
    return lines;
}
