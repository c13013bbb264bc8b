/*
 * The bytes of one trace buffer. This knows the formats of packets, what is held back (TNT bits and
 * deferred TIPs) and which timing packets are due. Which other packets to send is for flow.h.
 */
#pragma once

#include "base/io/out.h"
#include "tests/tracer/options.h"

#define NO_IP UINT64_MAX

enum ip_packet { TIP = 0x0d, TIP_PGE = 0x11, TIP_PGD = 0x01, FUP = 0x1d };

struct packets {
    const struct options *options;
    struct out bytes; /* those that nobody has taken yet */
    u64 taken;        /* how many came before them */
    u64 psb_offset;   /* of the last PSB */
    bool is_silent;   /* time passes without packets */

    u64 now, last_cyc, next_mtc; /* in cycles */
    u64 last_ip;                 /* NO_IP to send the next in full */

    u64 tnt_bits, tnt_cycle;
    unsigned tnt_count;
    u64 deferred[4]; /* addresses */
    unsigned deferred_count;
};

static inline u64 packets_offset(const struct packets *packets)
{
    return packets->taken + packets->bytes.size;
}

/* Forgets the bytes before `offset`. */
void packets_take(struct packets *packets, u64 offset);

void packets_wait_until(struct packets *packets, u64 cycle);

/* Sends what is held back. Every packet does that first, but for these next two. */
void packets_flush(struct packets *packets);
void packets_tnt(struct packets *packets, bool is_taken);
void packets_deferrable_tip(struct packets *packets, u64 ip);

void packets_ip(struct packets *packets, enum ip_packet type, u64 ip);
void packets_mode(struct packets *packets, unsigned bits);
void packets_overflow(struct packets *packets);

/* TSC, TMA and CBR, as far as the timing has them. */
void packets_clocks(struct packets *packets);

/* A PSB+. `ip` is NO_IP while control flow is not being traced. */
void packets_psb(struct packets *packets, u64 ip, unsigned bits);
