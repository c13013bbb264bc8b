#include "cli/batch/output_words.h"

#include "base/decompress.h"
#include "base/interner.h"
#include "base/text.h"

#include <ctype.h>

#define REPORT_DATA_TAG "<script type=\"text/plain\""
#define FLAMEGRAPH_SCRIPT_TAG "<script><![CDATA["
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
    const char *script = strstr(whole, FLAMEGRAPH_SCRIPT_TAG);
    if (strstr(whole, REPORT_DATA_TAG)) {
        struct out text = {0};
        unpack_report(&text, whole);
        out_deinit(output);
        *output = text;
    } else if (script) {
        output->size = script - whole;
    }
}

static bool is_in_word(char c)
{
    return isalnum((u8)c) || c == '_' || c == '#' || !isascii(c);
}

/* Returns how many distinct words there then are. Numbers and colours do not count. */
static size_t add_words(struct interner *words, const char *text)
{
    for (const char *at = text; *at;) {
        size_t size = 0;
        while (is_in_word(at[size]))
            size++;
        if (size && !isdigit((u8)*at) && *at != '#')
            intern_bytes(words, at, size);
        at += MAX(size, 1);
    }
    return words->entries.count;
}

struct word_changes output_words_compare(const char *earlier, const char *now)
{
    struct interner both = {0}, of_now = {0};
    size_t earlier_count = add_words(&both, earlier), now_count = add_words(&of_now, now);
    vec_foreach (word, &of_now.entries)
        intern_bytes(&both, word->bytes, word->size);
    struct word_changes changes = {both.entries.count - now_count,
                                   both.entries.count - earlier_count};
    interner_deinit(&both);
    interner_deinit(&of_now);
    return changes;
}
