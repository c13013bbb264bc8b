#include "cli/batch/output_words.h"

#include "base/io/decompress.h"
#include "base/text.h"

#include <ctype.h>

#define REPORT_DATA_TAG "<script type=\"text/plain\""
#define FLAMEGRAPH_NAMES "\"labels\": ["
#define FLAMEGRAPH_DATA_END "</metadata>"
#define ELLIPSIS "…"
#define UNPACKED_LIMIT (1024 * MIB)

/* Stops at the first character that is no digit of base64. */
static void decode_base64(struct out *out, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    u32 bits = 0, bit_count = 0;
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
        bits = (bits & 0xff) << 6 | (u32)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out_char(out, (char)(bits >> bit_count));
        }
    }
}

/* Each of a report's packs is JSON, which has the names, and then a NUL and columns of numbers. */
static void unpack_report(struct out *text, const char *page)
{
    struct out packed = {0};
    for (const char *at = page; (at = strstr(at, REPORT_DATA_TAG)) && (at = strchr(at, '>'));) {
        decode_base64(out_reset(&packed), at + 1);
        size_t start = text->size;
        decompress_all(CODEC_GZIP, out_span(&packed), text, UNPACKED_LIMIT);
        text->size = start + strlen(out_string(text) + start);
    }
    out_deinit(&packed);
}

void output_words_extract(struct out *output)
{
    const char *whole = out_string(output);
    if (*whole != '<')
        return;
    const char *names = strstr(whole, FLAMEGRAPH_NAMES);
    const char *names_end = names ? strstr(names, FLAMEGRAPH_DATA_END) : NULL;
    if (strstr(whole, REPORT_DATA_TAG)) {
        struct out text = {0};
        unpack_report(&text, whole);
        out_deinit(output);
        *output = text;
    } else if (names_end) {
        output->size = names_end - names;
        memmove(output->bytes, names, output->size);
    }
}

static bool is_in_word(char c)
{
    return isalnum((u8)c) || c == '_' || c == '#' || !isascii(c);
}

/* Numbers and their units, colours, and names that were shortened to fit are not words. */
static void add_words(struct interner *words, const char *text)
{
    for (const char *at = text; *at;) {
        size_t size = 0;
        while (is_in_word(at[size]))
            size++;
        bool is_unit = at - text >= 2 && at[-1] == ' ' && isdigit((u8)at[-2]);
        if (size && !isdigit((u8)*at) && !is_unit && *at != '#' &&
            !memmem(at, size, ELLIPSIS, strlen(ELLIPSIS)))
            intern_bytes(words, at, size);
        at += MAX(size, 1);
    }
}

/* Adds them to `words`, and returns how many were not there. */
static size_t count_new_words(struct interner *words, const struct interner *more)
{
    size_t count = words->entries.count;
    vec_foreach (word, &more->entries)
        intern_bytes(words, word->bytes, word->size);
    return words->entries.count - count;
}

struct word_changes output_words_compare(const char *earlier, const char *now,
                                         const struct interner *known)
{
    struct interner old_words = {0}, new_words = {0};
    add_words(&old_words, earlier);
    add_words(&new_words, now);
    struct word_changes changes = {.gained = count_new_words(&old_words, &new_words)};
    for (u32 i = 0; known && i < known->entries.count; i++)
        add_words(&new_words, interned(known, i));
    changes.lost = count_new_words(&new_words, &old_words);
    interner_deinit(&old_words);
    interner_deinit(&new_words);
    return changes;
}
