#include "parser/pt/packet.h"

#define PSB_BYTES "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
#define EXTENDED 0x02
#define MNT_OPCODE 0x88
#define IP_FLAG BIT(7)
#define LONGEST_CYC 10

struct layout {
    u8 kind, size;
};

/* Indexed by the byte after EXTENDED. */
static const struct layout extended_layouts[256] = {
    [0x03] = {PT_CBR, 4},    [0x12] = {PT_PTW, 6},    [0x13] = {PT_CFE, 4},
    [0x22] = {PT_PWRE, 4},   [0x23] = {PT_PSBEND, 2}, [0x32] = {PT_PTW, 10},
    [0x33] = {PT_BEP, 2},    [0x43] = {PT_PIP, 8},    [0x53] = {PT_EVD, 11},
    [0x62] = {PT_EXSTOP, 2}, [0x63] = {PT_BBP, 3},    [0x73] = {PT_TMA, 7},
    [0x82] = {PT_PSB, 16},   [0x83] = {PT_STOP, 2},   [0x92] = {PT_PTW, 6},
    [0xa2] = {PT_PWRX, 7},   [0xa3] = {PT_TNT, 8},    [0xb2] = {PT_PTW, 10},
    [0xb3] = {PT_BEP, 2},    [0xc2] = {PT_MWAIT, 10}, [0xc3] = {PT_MNT, 11},
    [0xc8] = {PT_VMCS, 7},   [0xe2] = {PT_EXSTOP, 2}, [0xf3] = {PT_OVF, 2},
};

/* The packets that may occur inside a packet block. Any other closes the block. */
static const bool keeps_block[PT_PACKET_KINDS] = {
    [PT_PAD] = true,    [PT_FUP] = true,  [PT_TSC] = true,  [PT_TMA] = true, [PT_MTC] = true,
    [PT_CYC] = true,    [PT_CBR] = true,  [PT_MNT] = true,  [PT_BIP] = true, [PT_BBP] = true,
    [PT_EXSTOP] = true, [PT_PWRE] = true, [PT_PWRX] = true,
};

static const struct pt_packet bad = {.kind = PT_BAD}, incomplete = {.kind = PT_INCOMPLETE};

static inline u64 little_endian(const u8 *bytes, size_t size)
{
    u64 value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* Reads a packet whose payload is the bytes after its opcode, of which at most eight are kept. */
static inline struct pt_packet read_plain(struct span bytes, u8 kind, u8 opcode_size, u8 size)
{
    if (size > bytes.size)
        return incomplete;
    size_t payload_size = MIN((size_t)size - opcode_size, sizeof(u64));
    return (struct pt_packet){little_endian(bytes.bytes + opcode_size, payload_size), kind, size, 0,
                              false};
}

static struct pt_packet read_extended(struct span bytes)
{
    if (bytes.size < 2)
        return incomplete;
    struct layout layout = extended_layouts[bytes.bytes[1]];
    if (layout.kind == PT_BAD)
        return bad;
    bool has_third = layout.kind == PT_MNT || layout.kind == PT_EVD;
    struct pt_packet packet = read_plain(bytes, layout.kind, 2 + has_third, layout.size);

    switch (packet.kind) {
    case PT_PSB:
        return memcmp(bytes.bytes, PSB_BYTES, PT_PSB_SIZE) == 0 ? packet : bad;
    case PT_MNT:
        return bytes.bytes[2] == MNT_OPCODE ? packet : bad;
    case PT_TNT: /* the highest set bit is the stop bit */
        if (!packet.payload)
            return bad;
        packet.count = 63 - __builtin_clzll(packet.payload);
        packet.payload ^= BIT(packet.count);
        break;
    case PT_EVD:
        packet.count = bytes.bytes[2] & 0x3f;
        break;
    case PT_PTW:
    case PT_EXSTOP:
    case PT_BEP:
        packet.has_ip = bytes.bytes[1] & IP_FLAG;
        break;
    case PT_CFE:
        packet.has_ip = packet.payload & IP_FLAG;
        break;
    default:
        break;
    }
    return packet;
}

/* The opcode's top three bits (IPBytes) say how much of the last IP is replaced. */
static struct pt_packet read_address(struct span bytes, u8 kind, u64 last_ip)
{
    enum { SUPPRESSED, LOW_16, LOW_32, SIGNED_48, LOW_48, WHOLE = 6 };
    static const u8 sizes[8] = {
        [SUPPRESSED] = 1, [LOW_16] = 3, [LOW_32] = 5, [SIGNED_48] = 7, [LOW_48] = 7, [WHOLE] = 9};
    unsigned form = bytes.bytes[0] >> 5;
    if (!sizes[form])
        return bad;
    struct pt_packet packet = read_plain(bytes, kind, 1, sizes[form]);
    packet.has_ip = form != SUPPRESSED;
    if (form == SIGNED_48)
        packet.payload |= packet.payload & BIT(47) ? ~(BIT(48) - 1) : 0;
    else if (form != WHOLE && form != SUPPRESSED)
        packet.payload |= last_ip & ~(BIT(8 * (sizes[form] - 1)) - 1);
    return packet;
}

/* A CYC has five bits in its first byte, and seven in each further byte while Exp is set. */
static struct pt_packet read_cycles(struct span bytes)
{
    struct pt_packet packet = {bytes.bytes[0] >> 3, PT_CYC, 1, 0, false};
    for (bool goes_on = bytes.bytes[0] & BIT(2); goes_on; packet.size++) {
        if (packet.size == LONGEST_CYC)
            return bad;
        if (packet.size == bytes.size)
            return incomplete;
        packet.payload |= (u64)(bytes.bytes[packet.size] >> 1) << (7 * packet.size - 2);
        goes_on = bytes.bytes[packet.size] & BIT(0);
    }
    return packet;
}

static struct pt_packet read_mode(struct span bytes)
{
    static const u8 leaves[8] = {PT_MODE_EXEC, PT_MODE_TSX};
    struct pt_packet packet = read_plain(bytes, PT_MODE_EXEC, 1, 2);
    if (packet.kind != PT_INCOMPLETE)
        packet.kind = leaves[packet.payload >> 5];
    packet.payload &= 0x1f;
    return packet;
}

static struct pt_packet read_trigger(struct span bytes)
{
    bool has_count = bytes.size > 1 && (bytes.bytes[1] & PT_TRIG_HAS_COUNT);
    struct pt_packet packet = read_plain(bytes, PT_TRIG, 1, has_count ? 5 : 3);
    packet.has_ip = packet.payload & IP_FLAG;
    return packet;
}

static struct pt_packet decode(const struct pt_reader *reader)
{
    static const u8 address_kinds[32] = {
        [0x01] = PT_TIP_PGD, [0x0d] = PT_TIP, [0x11] = PT_TIP_PGE, [0x1d] = PT_FUP};
    struct span bytes = {reader->at, reader->end - reader->at};
    if (!bytes.size)
        return incomplete;
    u8 opcode = bytes.bytes[0];

    if (reader->item_size && (opcode & 7) == 4) { /* outside a block, this would be a TNT */
        struct pt_packet item = read_plain(bytes, PT_BIP, 1, 1 + reader->item_size);
        item.count = opcode >> 3;
        return item;
    }
    if (address_kinds[opcode & 0x1f])
        return read_address(bytes, address_kinds[opcode & 0x1f], reader->last_ip);
    if ((opcode & 3) == 3)
        return read_cycles(bytes);
    switch (opcode) {
    case 0x00:
        return read_plain(bytes, PT_PAD, 1, 1);
    case EXTENDED:
        return read_extended(bytes);
    case 0x19:
        return read_plain(bytes, PT_TSC, 1, 8);
    case 0x59:
        return read_plain(bytes, PT_MTC, 1, 2);
    case 0x99:
        return read_mode(bytes);
    case 0xd9:
        return read_trigger(bytes);
    default:
        return opcode & 1 ? bad : pt_short_tnt(opcode);
    }
}

struct pt_packet pt_read_packet(struct pt_reader *reader)
{
    struct pt_packet packet = decode(reader);
    if (packet.kind == PT_BAD || packet.kind == PT_INCOMPLETE)
        return packet;

    reader->at += packet.size;
    if (packet.kind >= PT_TIP && packet.kind <= PT_FUP && packet.has_ip)
        reader->last_ip = packet.payload;
    else if (packet.kind == PT_PSB)
        reader->last_ip = 0;
    else if (packet.kind == PT_BBP)
        reader->item_size = packet.payload & PT_BBP_SMALL_ITEMS ? sizeof(u32) : sizeof(u64);
    if (!keeps_block[packet.kind])
        reader->item_size = 0;
    return packet;
}

/*
 * The previous packet can end in the same two bytes that a PSB repeats, so the PSB is the last
 * sixteen bytes of the run.
 */
const u8 *pt_find_psb(struct span bytes)
{
    const u8 *end = bytes.bytes + bytes.size;
    const u8 *found = bytes.size ? memmem(bytes.bytes, bytes.size, PSB_BYTES, PT_PSB_SIZE) : NULL;
    while (found && end - found >= PT_PSB_SIZE + 2 &&
           memcmp(found + PT_PSB_SIZE, PSB_BYTES, 2) == 0)
        found += 2;
    return found;
}

struct pt_packet pt_read_packet_with_errata(struct pt_reader *reader)
{
    struct pt_packet packet = pt_read_packet(reader);
    if (packet.kind == PT_CYC && packet.size == 2 && reader->at[-1] == EXTENDED &&
        reader->at < reader->end && extended_layouts[*reader->at].kind == PT_OVF) {
        reader->at--;
        return pt_read_packet(reader);
    }
    return packet;
}

void pt_skip_to_psb(struct pt_reader *reader)
{
    const u8 *psb = pt_find_psb((struct span){reader->at, reader->end - reader->at});
    *reader = (struct pt_reader){.at = psb ? psb : reader->end, .end = reader->end};
}
