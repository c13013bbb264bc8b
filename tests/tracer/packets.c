#include "tests/tracer/packets.h"

#include "tests/tracer/clock.h"

#define SHORT_TNT_BITS 6
#define LONG_TNT_BITS 47

/* Opcodes, as little-endian numbers. Those that start with 0x02 have two bytes. */
enum opcode {
    TSC = 0x19,
    MTC = 0x59,
    MODE = 0x99,
    CBR = 0x0302,
    PSBEND = 0x2302,
    TMA = 0x7302,
    PSB = 0x8202,
    LONG_TNT = 0xa302,
    OVF = 0xf302,
};

enum ip_form { IP_SUPPRESSED, IP_LOW_16, IP_LOW_32, IP_SIGN_EXTENDED_48 };

static void put(struct packets *packets, u64 value, size_t size)
{
    out_bytes(&packets->bytes, &value, size);
}

static void put_packet(struct packets *packets, enum opcode opcode, u64 payload, size_t size)
{
    put(packets, opcode, opcode > 0xff ? 2 : 1);
    put(packets, payload, size);
}

/* Says that the next packet happened at `cycle`: 5 bits, and then 7 to a byte. */
static void put_cyc(struct packets *packets, u64 cycle)
{
    if (packets->options->timing != TIMING_CYC || cycle <= packets->last_cyc)
        return;
    u64 count = cycle - packets->last_cyc;
    packets->last_cyc = cycle;
    put(packets, (count & 31) << 3 | (count > 31) << 2 | 3, 1);
    for (count >>= 5; count; count >>= 7)
        put(packets, (count & 127) << 1 | (count > 127), 1);
}

static void put_ip(struct packets *packets, enum ip_packet type, u64 ip)
{
    enum ip_form form = IP_SUPPRESSED;
    if (ip != NO_IP) {
        u64 changed = ip ^ packets->last_ip;
        form = changed >> 32 ? IP_SIGN_EXTENDED_48 : changed >> 16 ? IP_LOW_32 : IP_LOW_16;
        packets->last_ip = ip;
    }
    put(packets, form << 5 | type, 1);
    put(packets, ip, 2 * (size_t)form);
}

void packets_take(struct packets *packets, u64 offset)
{
    size_t count = offset - packets->taken;
    packets->bytes.size -= count;
    memmove(packets->bytes.bytes, packets->bytes.bytes + count, packets->bytes.size);
    packets->taken = offset;
}

void packets_flush(struct packets *packets)
{
    if (!packets->tnt_count)
        return;
    u64 payload = BIT(packets->tnt_count) | packets->tnt_bits;
    put_cyc(packets, packets->tnt_cycle);
    if (packets->tnt_count > SHORT_TNT_BITS)
        put_packet(packets, LONG_TNT, payload, 6);
    else
        put(packets, payload << 1, 1);
    for (unsigned i = 0; i < packets->deferred_count; i++) /* perf takes no CYC between these */
        put_ip(packets, TIP, packets->deferred[i]);
    packets->tnt_bits = packets->tnt_count = packets->deferred_count = 0;
}

void packets_wait_until(struct packets *packets, u64 cycle)
{
    unsigned shift = packets->options->mtc_period;
    for (; packets->next_mtc <= cycle; packets->next_mtc += CYCLES_PER_CRYSTAL << shift) {
        if (packets->is_silent || packets->options->timing < TIMING_MTC)
            continue;
        packets_flush(packets);
        put_cyc(packets, packets->next_mtc);
        put_packet(packets, MTC, tsc_at(packets->next_mtc) / TSC_PER_CRYSTAL >> shift, 1);
    }
    packets->now = MAX(packets->now, cycle);
    if (packets->is_silent)
        packets->last_cyc = packets->now;
}

void packets_tnt(struct packets *packets, bool is_taken)
{
    if (!packets->tnt_count) /* a TNT has the time of its first branch */
        packets->tnt_cycle = packets->now;
    packets->tnt_bits = packets->tnt_bits << 1 | is_taken;
    if (++packets->tnt_count == (packets->options->long_tnt ? LONG_TNT_BITS : SHORT_TNT_BITS))
        packets_flush(packets);
}

void packets_deferrable_tip(struct packets *packets, u64 ip)
{
    if (packets->options->deferred_tips && packets->tnt_count &&
        packets->deferred_count < ARRAY_SIZE(packets->deferred))
        packets->deferred[packets->deferred_count++] = ip;
    else
        packets_ip(packets, TIP, ip);
}

void packets_ip(struct packets *packets, enum ip_packet type, u64 ip)
{
    packets_flush(packets);
    if (type != FUP)
        put_cyc(packets, packets->now);
    put_ip(packets, type, ip);
}

void packets_mode(struct packets *packets, unsigned bits)
{
    packets_flush(packets);
    put_cyc(packets, packets->now);
    put_packet(packets, MODE, bits == 64 ? 1 : 2, 1);
}

void packets_overflow(struct packets *packets)
{
    packets_flush(packets);
    put_packet(packets, OVF, 0, 0);
    packets->last_ip = NO_IP;
}

void packets_clocks(struct packets *packets)
{
    u64 tsc = tsc_at(packets->now);
    packets_flush(packets);
    put_cyc(packets, packets->now);
    if (packets->options->timing >= TIMING_TSC)
        put_packet(packets, TSC, tsc, 7);
    if (packets->options->timing >= TIMING_MTC)
        put_packet(packets, TMA, (u16)(tsc / TSC_PER_CRYSTAL) | tsc % TSC_PER_CRYSTAL << 24, 5);
    put_packet(packets, CBR, CORE_RATIO, 2);
}

void packets_psb(struct packets *packets, u64 ip, unsigned bits)
{
    packets_flush(packets);
    packets->psb_offset = packets_offset(packets);
    /* The manual allows compression against zero, but perf gets that wrong in a PSB+. */
    packets->last_ip = NO_IP;
    for (int i = 0; i < 8; i++)
        put_packet(packets, PSB, 0, 0);
    packets_clocks(packets);
    if (ip != NO_IP) {
        packets_mode(packets, bits);
        packets_ip(packets, FUP, ip);
    }
    put_packet(packets, PSBEND, 0, 0);
}
