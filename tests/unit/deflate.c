#include "base/containers/vec.h"
#include "base/io/decompress.h"
#include "base/io/gzip.h"
#include "base/io/huffman.h"
#include "tests/unit/unit.h"

/* Returns the compressed size, after zlib has read the text back. It is stored twice in a row. */
static size_t round_trip(const struct out *plain, const struct repeat *repeats, size_t count)
{
    struct out packed = {0}, unpacked = {0};
    struct gzip_stream stream;
    struct gzip_piece piece = {0};
    gzip_stream_begin(&stream, &packed);
    gzip_piece_compress_repeats(&piece, plain, repeats, count);
    gzip_stream_append(&stream, &piece);
    gzip_stream_append(&stream, &piece);
    gzip_stream_end(&stream);

    assert_true(decompress_all(CODEC_GZIP, out_span(&packed), &unpacked, 2 * plain->size));
    assert_int_equal(unpacked.size, 2 * plain->size);
    for (size_t i = 0; i < unpacked.size; i += plain->size)
        assert_memory_equal(unpacked.bytes + i, plain->bytes, plain->size);
    size_t size = piece.bytes.size;
    out_deinit(&packed);
    out_deinit(&unpacked);
    out_deinit(&piece.bytes);
    return size;
}

TEST(zlib_reads_short_texts_and_runs)
{
    struct out plain = {0};
    for (size_t size = 0; size < 530; size++) {
        out_repeat(out_reset(&plain), (char)size, size);
        round_trip(&plain, NULL, 0);
        round_trip(&plain, &(struct repeat){.start = 1, .end = size, .distance = 1}, size > 1);
    }
    out_deinit(&plain);
}

TEST(zlib_reads_repeats_of_any_length_and_distance)
{
    struct out plain = {0};
    VEC(struct repeat) repeats = {0};
    u64 seed = 1;
    while (plain.size < 40000)
        out_char(&plain, (char)next_random(&seed));
    assert_in_range(round_trip(&plain, NULL, 0), 40000, 40400);

    for (size_t i = 0; i < 20000; i++) {
        for (u32 left = next_random(&seed) % 3; left; left--)
            out_char(&plain, (char)next_random(&seed));
        size_t length = 1 + next_random(&seed) % (i % 8 ? 40 : 800);
        size_t distance =
            i % 10 ? 1 + next_random(&seed) % (2 << i % 15) : 32767 + next_random(&seed) % 3;
        vec_push(&repeats, {.start = plain.size, .end = plain.size + length, .distance = distance});
        for (; length; length--)
            out_char(&plain, plain.bytes[plain.size - distance]);
    }
    assert_true(round_trip(&plain, repeats.items, repeats.count) < round_trip(&plain, NULL, 0));
    vec_deinit(&repeats);
    out_deinit(&plain);
}

/* Counts that double give the highest tree there is. */
TEST(a_huffman_code_is_complete_and_no_longer_than_its_limit)
{
    u32 counts[30] = {0};
    for (size_t i = 3; i < ARRAY_SIZE(counts); i++)
        counts[i] = 1 << i;
    for (unsigned longest = 5; longest <= HUFFMAN_LENGTH_LIMIT; longest++) {
        struct huffman_code codes[ARRAY_SIZE(counts)];
        huffman_make_codes(codes, counts, ARRAY_SIZE(counts), longest);
        u32 covered = 0;
        for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
            assert_in_range(codes[i].length, i != 2, i != 2 ? longest : 0);
            covered += codes[i].length ? 1 << (longest - codes[i].length) : 0;
        }
        assert_int_equal(covered, 1 << longest);
    }
}

GROUP(deflate, cmocka_unit_test(zlib_reads_short_texts_and_runs),
      cmocka_unit_test(zlib_reads_repeats_of_any_length_and_distance),
      cmocka_unit_test(a_huffman_code_is_complete_and_no_longer_than_its_limit))
