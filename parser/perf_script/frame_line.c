#include "parser/perf_script/frame_line.h"

#define INLINED_MARK " (inlined)"
#define UNKNOWN "[unknown]"

static bool remove_suffix(struct slice *text, const char *suffix)
{
    bool has_it = slice_ends(*text, suffix);
    text->end -= has_it ? strlen(suffix) : 0;
    return has_it;
}

/* An entry of a branch stack is FROM/TO/PREDICTION/TRANSACTION/ABORT/CYCLES. */
static bool is_branch(struct slice word)
{
    if (slice_starts(word, "(") || !memchr(word.start, '/', slice_size(word)))
        return false;
    return slice_find(word, "/-/-/") || slice_find(word, "/X/-/") || slice_find(word, "/-/A/") ||
           slice_find(word, "/X/A/");
}

/* Whether this word begins one of the fields that perf prints after a sample's frames. */
static bool begins_later_field(struct slice word)
{
    return slice_equal(word, "ilen:") || slice_equal(word, "insn:") || slice_equal(word, "IPC:") ||
           (slice_starts(word, "ABI:") && slice_size(word) == strlen("ABI:2")) || is_branch(word);
}

static bool is_page_size(struct slice word)
{
    return slice_equal(word, "N/A") ||
           (slice_size(word) > 1 &&
            slice_is_made_of((struct slice){word.end - 1, word.end}, "KMG") &&
            slice_is_made_of((struct slice){word.start, word.end - 1}, "0123456789"));
}

/* The physical address and the page sizes have no label, but come last. */
static struct slice without_memory_fields(struct slice text)
{
    struct slice word = last_word(text);
    for (int i = 0; i < 2 && is_page_size(word); i++) {
        text.end = word.start;
        word = last_word(text);
    }
    struct slice before = slice_trim((struct slice){text.start, word.start});
    u64 address;
    bool is_address = word.end - before.end >= ADDRESS_DIGITS && slice_to_address(word, &address);
    return is_address && slice_size(before) ? before : slice_trim(text);
}

static struct slice without_later_fields(struct slice text)
{
    for (struct slice rest = text; rest.start < rest.end;) {
        struct slice word = take_word(&rest).text;
        if (begins_later_field(word))
            return slice_trim((struct slice){text.start, word.start});
    }
    return without_memory_fields(text);
}

/* The "(" that opens the last field. A path may have parentheses, as in "/a.so (deleted)". */
static const char *find_opening(struct slice text)
{
    size_t depth = 0;
    for (const char *at = text.end; at > text.start;) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (!depth && (at == text.start || text_is_blank(at[-1])))
            return at;
        if (!depth)
            break;
    }
    const char *path = slice_find(text, " (/");
    return path ? path + 1 : NULL;
}

static struct slice without_offset(struct slice symbol)
{
    const char *plus = memrchr(symbol.start, '+', slice_size(symbol));
    u64 offset;
    if (plus && slice_starts((struct slice){plus, symbol.end}, "+0x") &&
        slice_to_address((struct slice){plus + strlen("+0x"), symbol.end}, &offset))
        symbol.end = plus;
    return symbol;
}

static bool looks_like_object(struct slice text)
{
    return slice_starts(text, "/") || slice_starts(text, "[") || slice_starts(text, "./") ||
           slice_starts(text, "bpf_") || slice_find(text, ".so");
}

/* Moves the object, if there is one, from the end of the frame's symbol to its own field. */
static void split_object(struct frame_line *frame, bool expects_object)
{
    struct slice text = frame->symbol;
    const char *open = slice_ends(text, ")") ? find_opening(text) : NULL;
    if (!open)
        return;
    struct slice symbol = slice_trim((struct slice){text.start, open});
    struct slice object = {open + 1, text.end - 1};
    if (expects_object || looks_like_object(object) || without_offset(symbol).end != symbol.end) {
        frame->symbol = symbol;
        frame->object = object;
        frame->has_object_field = true;
    }
}

bool frame_line_parse(struct frame_line *frame, struct slice text, bool expects_object)
{
    *frame = (struct frame_line){.object = {text.end, text.end}};
    if (!slice_to_address(take_word(&text).text, &frame->address))
        return false;
    frame->symbol = without_later_fields(text);
    frame->is_inlined = remove_suffix(&frame->symbol, INLINED_MARK);
    split_object(frame, expects_object && !frame->is_inlined);
    frame->symbol = without_offset(frame->symbol);
    frame->object = without_offset(frame->object); /* -F +dsoff */
    frame->has_symbol_field = slice_size(frame->symbol) > 0;
    if (slice_equal(frame->symbol, UNKNOWN))
        frame->symbol.end = frame->symbol.start;
    if (slice_equal(frame->object, UNKNOWN))
        frame->object.end = frame->object.start;
    return true;
}

bool source_line_parse(struct source_line *source, struct slice text)
{
    text = without_later_fields(text);
    *source = (struct source_line){.file = {text.start, text.start}};
    source->is_inlined = remove_suffix(&text, INLINED_MARK);
    const char *discriminator = slice_find(text, " (discriminator ");
    text.end = discriminator ? discriminator : text.end;

    const char *colon = memrchr(text.start, ':', slice_size(text));
    u64 number;
    if (colon && slice_to_decimal((struct slice){colon + 1, text.end}, &number)) {
        if (number && number <= UINT32_MAX && !slice_starts(text, "??")) {
            source->file.end = colon;
            source->line = number;
        }
        return true;
    }
    /* Without a line, perf prints "OBJECT[ADDRESS]" or "SYMBOL+OFFSET". */
    const char *plus = memrchr(text.start, '+', slice_size(text));
    return slice_ends(text, "]") || slice_ends(text, ":?") ||
           (plus && slice_to_decimal((struct slice){plus + 1, text.end}, &number));
}

/* -F +brstackinsn prints each instruction after its address, and a label before each block. */
static bool is_instruction_listing(struct slice line)
{
    struct slice word = first_word(line).text;
    if (*line.start != '\t')
        return false;
    u64 address;
    if (slice_to_address(word, &address))
        return slice_size(word) == ADDRESS_DIGITS && word.end < line.end && *word.end == '\t';
    return slice_ends(line, ":");
}

bool is_line_of_unused_fields(struct slice line)
{
    if (*line.start == '|') /* -F +srccode prints the number of each line after a bar */
        return slice_is_made_of((struct slice){line.start + 1, first_word(line).text.end},
                                "0123456789");
    if (!text_is_blank(*line.start))
        return false;
    bool lists_namespaces = slice_starts(line, "\t\t") && slice_find(line, "/0x");
    return lists_namespaces || is_instruction_listing(line) ||
           begins_later_field(first_word(line).text);
}

bool is_line_of_memory_fields(struct slice line)
{
    struct word word = take_word(&line);
    u64 address;
    if (!is_page_size(word.text) &&
        (word.width < ADDRESS_DIGITS || !slice_to_address(word.text, &address)))
        return false;
    return !slice_size(without_later_fields(line));
}
