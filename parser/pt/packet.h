/*
 * Reads the packets of Intel Processor Trace, as volume 3 of Intel's manual defines them.
 *
 * Packet boundaries cannot be recognized in mid-stream, so reading starts at a PSB, whose sixteen
 * bytes can be found by searching. From there the reader keeps the state that packets depend on:
 * the last IP, against which the next is compressed, and whether a packet block (BBP to BEP) is
 * open.
 */
#pragma once

#include "base/io/out.h"

#define PT_PSB_SIZE 16
#define PT_SHORT_TNT_BITS 6

enum pt_packet_kind {
    PT_BAD,        /* the bytes are not a valid packet */
    PT_INCOMPLETE, /* the packet is incomplete, or there are no bytes left */
    PT_PAD,
    PT_PSB,
    PT_PSBEND,
    PT_OVF,
    PT_STOP,

    PT_TNT, /* the payload has `count` bits, the oldest highest */
    PT_TIP, /* in these four, the payload is the decompressed IP if `has_ip` is set */
    PT_TIP_PGE,
    PT_TIP_PGD,
    PT_FUP,

    PT_MODE_EXEC,
    PT_MODE_TSX,
    PT_PIP,
    PT_VMCS,

    PT_TSC,
    PT_TMA,
    PT_MTC,
    PT_CYC,
    PT_CBR,

    PT_MNT,
    PT_PTW,
    PT_EXSTOP,
    PT_MWAIT,
    PT_PWRE,
    PT_PWRX,
    PT_BBP,
    PT_BIP, /* `count` is its id */
    PT_BEP,
    PT_CFE,
    PT_EVD, /* `count` is its type */
    PT_TRIG,
    PT_PACKET_KINDS
};

/* Fields of payloads. */
#define PT_EXEC_LONG BIT(0)
#define PT_EXEC_32_BIT BIT(1)
#define PT_TSX_INSIDE BIT(0)
#define PT_TSX_ABORTED BIT(1)
#define PT_PIP_GUEST BIT(0)
#define PT_TMA_CRYSTAL(payload) ((payload)&0xffff)
#define PT_TMA_FAST(payload) ((payload) >> 24 & 0x1ff)
#define PT_CBR_RATIO(payload) ((payload)&0xff)
#define PT_BBP_SMALL_ITEMS BIT(7)
#define PT_TRIG_HAS_COUNT BIT(6)

struct pt_packet {
    u64 payload; /* the bytes after the opcode, unless its kind says otherwise */
    u8 kind;
    u8 size;
    u8 count;
    bool has_ip; /* in a packet without an IP field, this means that a FUP follows with the IP */
};

struct pt_reader {
    const u8 *at, *end;
    u64 last_ip;
    u8 item_size; /* of a BIP's payload in the open packet block, or 0 */
};

/* The bytes are borrowed, and must begin at a packet boundary. */
static inline void pt_reader_init(struct pt_reader *reader, struct span bytes)
{
    *reader = (struct pt_reader){.at = bytes.bytes, .end = bytes.bytes + bytes.size};
}

/* After PT_BAD or PT_INCOMPLETE the reader has not moved. */
struct pt_packet pt_read_packet(struct pt_reader *reader);

static inline struct pt_packet pt_short_tnt(u8 byte)
{
    u8 count = 30 - __builtin_clz(byte);
    return (struct pt_packet){byte >> 1 & (BIT(count) - 1), PT_TNT, 1, count, false};
}

/*
 * Most of a trace is short TNTs. This reads a run of them as one TNT, which has no bits if the next
 * packet is of another kind.
 */
static inline struct pt_packet pt_read_short_tnts(struct pt_reader *reader)
{
    struct pt_packet all = {.kind = PT_TNT};
    const u8 *at = reader->at, *end = reader->item_size ? at : reader->end;
    for (; at < end && !(*at & 1) && *at > 2 && all.count <= 64 - PT_SHORT_TNT_BITS; at++) {
        struct pt_packet one = pt_short_tnt(*at);
        all.payload = all.payload << one.count | one.payload;
        all.count += one.count;
    }
    reader->at = at;
    return all;
}

/* Returns the first PSB in the bytes, or NULL. */
const u8 *pt_find_psb(struct span bytes);

/*
 * Like pt_read_packet(), but works around an erratum: Skylake can overwrite all but the first byte
 * of a CYC with an OVF. This function then returns the OVF.
 */
struct pt_packet pt_read_packet_with_errata(struct pt_reader *reader);

/* Skips a bad packet and all the bytes up to the next PSB, or to the end. */
void pt_skip_to_psb(struct pt_reader *reader);

/* Writes the packet's name in the manual and its fields, such as "TIP.PGE 0x401000". */
void pt_write_packet(struct out *out, struct pt_packet packet);
