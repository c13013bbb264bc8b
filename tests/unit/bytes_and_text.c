#include "base/budget.h"
#include "base/cursor.h"
#include "base/io/decompress.h"
#include "base/io/gzip.h"
#include "base/io/lines.h"
#include "base/pattern.h"
#include "base/text.h"
#include "tests/unit/unit.h"

#include <regex.h>
#include <zlib.h>

#define assert_writes(expected, writer, ...)             \
    do {                                                 \
        struct out out = {0};                            \
        writer(&out, __VA_ARGS__);                       \
        assert_string_equal(out_string(&out), expected); \
        out_deinit(&out);                                \
    } while (0)

TEST(a_cursor_reads_either_order_and_stays_overrun)
{
    struct span bytes = {(const u8 *)"\1\2\3\4\5\6\7", 7};
    struct cursor big = cursor_over(bytes, !HOST_IS_BIG_ENDIAN);
    struct cursor little = cursor_over(bytes, HOST_IS_BIG_ENDIAN);
    assert_int_equal(cursor_u32(&big), 0x01020304);
    assert_int_equal(cursor_u16(&little), 0x0201);
    assert_int_equal(cursor_u32(&big), 0);
    assert_int_equal(cursor_u8(&big), 0);
    assert_true(big.overrun);
    assert_int_equal(cursor_array(&little, BIT(61), 8).size, 0);
    assert_true(little.overrun);
}

TEST(only_printable_utf8_passes)
{
    assert_writes("é→😀", text_escape, "é→😀", NULL);
    assert_writes("\\x09\\x7f\\xc2\\x85", text_escape, "\t\x7f\xc2\x85", NULL);
    assert_writes("\\xc0\\xaf", text_escape, "\xc0\xaf", NULL);                   /* overlong */
    assert_writes("\\xed\\xa0\\x80", text_escape, "\xed\xa0\x80", NULL);          /* a surrogate */
    assert_writes("\\xf4\\x90\\x80\\x80", text_escape, "\xf4\x90\x80\x80", NULL); /* too high */
    assert_writes("a\\xe2\\x86", text_escape, "a\xe2\x86", NULL);                 /* cut */
}

/* The unit tests never call setlocale(), so this runs in the C locale. */
TEST(widths_are_those_of_a_terminal)
{
    assert_int_equal(text_width("aé…"), 3);
    assert_int_equal(text_width("大きさ😀"), 8);
    assert_int_equal(text_width("e\u0301"), 1); /* a combining accent */
    assert_int_equal(text_prefix_size("a大b", 2), 1);
    assert_int_equal(text_prefix_size("e\u0301x", 1), 3);
    assert_string_equal(text_suffix("a大b", 2), "b");
    assert_string_equal(text_suffix("e\u0301x", 1), "x");
}

TEST(expressions_mean_what_posix_says)
{
    static const char *const expressions[] = {
        "a.b",       "a$",           "^..$",     "f\\(x)",        "a)|b", "[[.-.]x]", "[[=a=]]b",
        "[::]",      "[^:a:]",       "[]a]",     "[^]a]",         "[(*]", "[(?]",     "[a[]",
        "^a{,2}b",   "^a{2}b",       "(|a)b",    "[[:upper:])]",  "[a-]", "[^a]b",    "[.]",
        "[[.].]-a]", "^[[:print:]]", "a|(b|x))", "[[.a.][.b.]]$",
    };
    static const char *const texts[] = {"a\nb", "a\n",  "é",   "a\377b", "f(x)", "a)", "-",
                                        "ab",   "aaab", "aab", "::",     "]",    "[",  "*",
                                        "?",    "X",    "^",   "x)",     ""};
    for (size_t i = 0; i < ARRAY_SIZE(expressions); i++) {
        regex_t posix;
        struct pattern pattern = {0};
        assert_int_equal(regcomp(&posix, expressions[i], REG_EXTENDED | REG_NOSUB), 0);
        assert_true(pattern_add(&pattern, expressions[i]));
        for (size_t j = 0; j < ARRAY_SIZE(texts); j++) {
            if (pattern_matches(&pattern, texts[j]) != !regexec(&posix, texts[j], 0, NULL, 0))
                fail_msg("%s on %s", expressions[i], texts[j]);
        }
        pattern_deinit(&pattern);
        regfree(&posix);
    }
}

TEST(what_is_not_regular_is_refused)
{
    static const char *const expressions[] = {"(a)\\1",  "(?R)",  "(?=a)",
                                              "(*UTF)a", "a\\Kb", "[\\pL]"};
    struct pattern pattern = {0};
    for (size_t i = 0; i < ARRAY_SIZE(expressions); i++)
        assert_false(pattern_add(&pattern, expressions[i]));
}

TEST(endless_backtracking_never_gives_a_wrong_answer)
{
    struct pattern pattern = {0};
    assert_true(pattern_add(&pattern, "^((a|aa)+b|a*c)"));
    char text[100] = "";
    memset(text, 'a', 90);
    text[90] = 'c';
    assert_true(pattern_matches(&pattern, text));
    u64 steps_left = 100000;
    assert_int_equal(pattern_try_match(&pattern, text, &steps_left), MATCH_GAVE_UP);
    assert_int_equal(pattern_try_match(&pattern, "aac", &steps_left), MATCH_YES);
    text[90] = 'd';
    assert_false(pattern_matches(&pattern, text));
    pattern_deinit(&pattern);
}

TEST(numbers_for_people)
{
    assert_writes("0", text_grouped, 0);
    assert_writes("1,000,007", text_grouped, 1000007);
    assert_writes("18,446,744,073,709,551,615", text_grouped, UINT64_MAX);
    assert_writes("999 ns", text_duration, 999);
    assert_writes("1.00 ms", text_duration, 999600);
    assert_writes("4500 s", text_duration, 4500 * NS_PER_SECOND);
    assert_writes("0.05", text_fixed_point, 50, 3);
    assert_writes("12", text_fixed_point, 1200, 2);
}

TEST(lines_end_in_any_way_and_lose_their_blanks)
{
    struct out text = {0};
    out_text(&text, "\xef\xbb\xbf one\r\n\ttwo  words \r\r\nlast");
    struct lines lines = lines_of(&text);
    assert_string_equal(lines_next(&lines), "one");
    assert_string_equal(lines_next(&lines), "two  words");
    assert_string_equal(lines_next(&lines), "");
    assert_string_equal(lines_next(&lines), "last");
    assert_null(lines_next(&lines));
    assert_int_equal(lines.number, 4);

    out_bytes(out_reset(&text), "\xfe\xff\0a\0\n\0\xe9", 8); /* UTF-16 */
    lines = lines_of(&text);
    assert_string_equal(lines_next(&lines), "a");
    assert_string_equal(lines_next(&lines), "é");

    out_bytes(out_reset(&text), "\xff\xfe\0\xd8\n\0b\0", 8); /* with half of a surrogate pair */
    lines = lines_of(&text);
    assert_string_equal(lines_next(&lines), "\ufffd");
    assert_string_equal(lines_next(&lines), "b");
    out_deinit(&text);
}

TEST(quick_gzip_pieces_read_back_and_stay_within_the_budget)
{
    static const size_t sizes[] = {0, 1, 1000, 4 * MIB};
    struct out packed = {0}, plain = {0}, all = {0}, unpacked = {0};
    struct gzip_stream stream;
    struct gzip_piece piece = {0};
    gzip_stream_begin(&stream, &packed);
    for (u64 i = 0, random = 1; i < 2 * ARRAY_SIZE(sizes); i++) {
        out_reset(&plain);
        while (plain.size < sizes[i / 2])
            out_char(&plain, (char)(i % 2 ? (random = random * 6364136223846793005 + 1) >> 56 : 1));
        gzip_piece_compress_quickly(&piece, &plain);
        assert_true(piece.bytes.size >= plain.size / BUDGET_RATIO);
        gzip_stream_append(&stream, &piece);
        out_bytes(&all, plain.bytes, plain.size);
    }
    gzip_stream_end(&stream);

    struct span bytes = {(const u8 *)packed.bytes, packed.size};
    assert_true(decompress_all(CODEC_GZIP, bytes, &unpacked, all.size));
    assert_int_equal(unpacked.size, all.size);
    assert_memory_equal(unpacked.bytes, all.bytes, all.size);
    out_deinit(&packed);
    out_deinit(&plain);
    out_deinit(&all);
    out_deinit(&unpacked);
    out_deinit(&piece.bytes);
}

TEST(gzip_pieces_join_into_a_stream_that_zlib_accepts)
{
    struct out packed = {0}, plain = {0}, unpacked = {0};
    struct gzip_stream stream;
    struct gzip_piece piece = {0};
    gzip_stream_begin(&stream, &packed);
    for (size_t size = 0; size < 3; size++) {
        out_repeat(out_reset(&plain), (char)('a' + size), size);
        gzip_piece_compress(&piece, &plain);
        gzip_stream_append(&stream, &piece);
    }
    gzip_stream_end(&stream);

    struct span bytes = {(const u8 *)packed.bytes, packed.size};
    assert_true(decompress_all(codec_of(bytes), bytes, &unpacked, 3));
    assert_string_equal(out_string(&unpacked), "bcc");
    assert_false(decompress_all(CODEC_GZIP, bytes, out_reset(&unpacked), 2));
    bytes.size--;
    assert_false(decompress_all(CODEC_GZIP, bytes, out_reset(&unpacked), 3));
    out_deinit(&packed);
    out_deinit(&plain);
    out_deinit(&unpacked);
    out_deinit(&piece.bytes);
}

TEST(a_zlib_stream_must_give_the_size_that_was_promised)
{
    u8 packed[64];
    uLongf size = sizeof packed;
    assert_int_equal(compress(packed, &size, (const u8 *)"abcabc", 6), Z_OK);

    struct out plain = {0};
    assert_true(decompress_zlib((struct span){packed, size}, &plain, 6));
    assert_string_equal(out_string(&plain), "abcabc");
    assert_false(decompress_zlib((struct span){packed, size}, out_reset(&plain), 5));
    assert_false(decompress_zlib((struct span){packed, size}, out_reset(&plain), 7));
    assert_false(decompress_zlib((struct span){packed, size}, out_reset(&plain), SIZE_MAX));
    assert_false(decompress_zlib((struct span){packed, size - 1}, out_reset(&plain), 6));
    out_deinit(&plain);
}

GROUP(bytes_and_text, cmocka_unit_test(a_cursor_reads_either_order_and_stays_overrun),
      cmocka_unit_test(only_printable_utf8_passes),
      cmocka_unit_test(widths_are_those_of_a_terminal),
      cmocka_unit_test(expressions_mean_what_posix_says),
      cmocka_unit_test(what_is_not_regular_is_refused),
      cmocka_unit_test(endless_backtracking_never_gives_a_wrong_answer),
      cmocka_unit_test(numbers_for_people),
      cmocka_unit_test(lines_end_in_any_way_and_lose_their_blanks),
      cmocka_unit_test(quick_gzip_pieces_read_back_and_stay_within_the_budget),
      cmocka_unit_test(gzip_pieces_join_into_a_stream_that_zlib_accepts),
      cmocka_unit_test(a_zlib_stream_must_give_the_size_that_was_promised))
