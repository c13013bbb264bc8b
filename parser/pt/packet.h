/*
 * The packets of Intel Processor Trace, as volume 3 of Intel's manual defines them.
 *
 * A packet cannot be told from the middle of another, so reading starts at a PSB, whose sixteen
 * bytes can be found by search. From there the reader keeps the little state that packets depend
 * on: the last address, which the next is compressed against, and whether a block is open.
 */
#pragma once

#include "base/io/out.h"

#define PT_PSB_SIZE 16
#define PT_SHORT_TNT_BITS 6

enum pt_packet_kind {
    PT_BAD, /* no packet begins so */
    PT_CUT, /* the bytes end before it does, or there are none left */
    PT_PAD,
    PT_PSB,
    PT_PSBEND,
    PT_OVF,
    PT_STOP,

    PT_TNT, /* `count` bits of payload, the oldest highest */
    PT_TIP, /* these four: the payload is the whole address, if `has_ip` */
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
    bool has_ip; /* on a packet that has no address itself: the next FUP gives it one */
};

/* Set the first two and zero the rest. */
struct pt_reader {
    const u8 *at, *end;
    u64 last_ip;
    u8 item_size; /* of the open block, or 0 */
};

/* After PT_BAD or PT_CUT the reader has not moved. */
struct pt_packet pt_read_packet(struct pt_reader *reader);

static inline struct pt_packet pt_short_tnt(u8 byte)
{
    u8 count = 30 - __builtin_clz(byte);
    return (struct pt_packet){byte >> 1 & (BIT(count) - 1), PT_TNT, 1, count, false};
}

/* Most of a trace is short TNTs. This reads those that come next as one, which may have no bits. */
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

/* The first PSB in the bytes, or NULL. */
const u8 *pt_find_psb(struct span bytes);

/* Skylake can write an OVF over all but the first byte of a CYC. This gives the OVF. */
struct pt_packet pt_read_packet_as_meant(struct pt_reader *reader);

/* Passes over a bad packet and all up to the next PSB, or the end. */
void pt_skip_to_psb(struct pt_reader *reader);

/* "TIP.PGE 0x401000": the name that the manual gives it, and its fields. */
void pt_write_packet(struct out *out, struct pt_packet packet);
