/* Intel PT packets by themselves, in a buffer that ends where they do. */
#include "parser/pt/packet.h"
#include "tests/fuzz/fuzz.h"

/* The quick way through short TNTs must agree with the plain one. */
static void check_short_tnts(struct pt_reader quick)
{
    struct pt_reader plain = quick;
    struct pt_packet all = pt_read_short_tnts(&quick);
    u64 bits = 0, count = 0;
    while (plain.at < quick.at) {
        struct pt_packet one = pt_read_packet(&plain);
        CHECK(one.kind == PT_TNT);
        bits = bits << one.count | one.payload;
        count += one.count;
    }
    CHECK(bits == all.payload && count == all.count);
}

static void read_all(struct span input, struct pt_packet (*read)(struct pt_reader *))
{
    struct pt_reader reader = {.at = input.bytes, .end = input.bytes + input.size};
    struct out text = {0};
    while (reader.at < reader.end) {
        const u8 *before = reader.at;
        check_short_tnts(reader);
        struct pt_packet packet = read(&reader);
        pt_write_packet(&text, packet);
        if (packet.kind == PT_INCOMPLETE)
            break;
        if (packet.kind == PT_BAD)
            pt_skip_to_psb(&reader);
        CHECK(before < reader.at && reader.at <= reader.end);
    }
    check_is_plain_text((struct span){(const u8 *)text.bytes, text.size});
    out_deinit(&text);
}

void fuzz_pt_packets(struct span input)
{
    read_all(input, pt_read_packet);
    read_all(input, pt_read_packet_with_errata);
}
