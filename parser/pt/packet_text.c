/* Packets as text, with the names that Intel's manual gives them and their fields. */
#include "parser/pt/packet.h"

/* A bit field of a payload. It is shifted left by `scale` where the packet omits low zero bits. */
struct field {
    const char *prefix;
    u8 first, width, scale;
};

static const struct spelling {
    const char *name;
    struct field fields[4];
} spellings[PT_PACKET_KINDS] = {
    [PT_BAD] = {.name = "(bad)"},
    [PT_INCOMPLETE] = {.name = "(cut)"},
    [PT_PAD] = {.name = "PAD"},
    [PT_PSB] = {.name = "PSB"},
    [PT_PSBEND] = {.name = "PSBEND"},
    [PT_OVF] = {.name = "OVF"},
    [PT_STOP] = {.name = "TraceStop"},
    [PT_TNT] = {.name = "TNT"},
    [PT_TIP] = {.name = "TIP"},
    [PT_TIP_PGE] = {.name = "TIP.PGE"},
    [PT_TIP_PGD] = {.name = "TIP.PGD"},
    [PT_FUP] = {.name = "FUP"},
    [PT_MODE_EXEC] = {"MODE.Exec", {{"cs.l=", 0, 1, 0}, {"cs.d=", 1, 1, 0}, {"if=", 2, 1, 0}}},
    [PT_MODE_TSX] = {"MODE.TSX", {{"intx=", 0, 1, 0}, {"abort=", 1, 1, 0}}},
    [PT_PIP] = {"PIP", {{"", 1, 47, 5}, {"nr=", 0, 1, 0}}},
    [PT_VMCS] = {"VMCS", {{"", 0, 40, 12}}},
    [PT_TSC] = {"TSC", {{"", 0, 56, 0}}},
    [PT_TMA] = {"TMA", {{"ctc=", 0, 16, 0}, {"fc=", 24, 9, 0}}},
    [PT_MTC] = {"MTC", {{"", 0, 8, 0}}},
    [PT_CYC] = {"CYC", {{"", 0, 64, 0}}},
    [PT_CBR] = {"CBR", {{"", 0, 8, 0}}},
    [PT_MNT] = {"MNT", {{"", 0, 64, 0}}},
    [PT_PTW] = {"PTW", {{"", 0, 64, 0}}},
    [PT_EXSTOP] = {.name = "EXSTOP"},
    [PT_MWAIT] = {"MWAIT", {{"hints=", 0, 32, 0}, {"ext=", 32, 32, 0}}},
    [PT_PWRE] = {"PWRE", {{"state=", 12, 4, 0}, {"substate=", 8, 4, 0}, {"hw=", 7, 1, 0}}},
    [PT_PWRX] = {"PWRX", {{"last=", 4, 4, 0}, {"deepest=", 0, 4, 0}, {"wake=", 8, 4, 0}}},
    [PT_BBP] = {"BBP", {{"type=", 0, 5, 0}, {"sz=", 7, 1, 0}}},
    [PT_BIP] = {"BIP", {{"", 0, 64, 0}}},
    [PT_BEP] = {.name = "BEP"},
    [PT_CFE] = {"CFE", {{"type=", 0, 5, 0}, {"vector=", 8, 8, 0}}},
    [PT_EVD] = {"EVD", {{"", 0, 64, 0}}},
    [PT_TRIG] =
        {"TRIG",
         {{"trbv=", 8, 8, 0}, {"mult=", 5, 1, 0}, {"icntv=", 6, 1, 0}, {"icnt=", 16, 16, 0}}},
};

static void write_fields(struct out *out, const struct spelling *spelling, u64 payload)
{
    for (size_t i = 0; i < ARRAY_SIZE(spelling->fields) && spelling->fields[i].width; i++) {
        const struct field *field = &spelling->fields[i];
        u64 value = (payload >> field->first & UINT64_MAX >> (64 - field->width)) << field->scale;
        out_printf(out, " %s%s%" PRIx64, field->prefix, field->width > 1 ? "0x" : "", value);
    }
}

void pt_write_packet(struct out *out, struct pt_packet packet)
{
    out_text(out, spellings[packet.kind].name);
    write_fields(out, &spellings[packet.kind], packet.payload);
    switch (packet.kind) {
    case PT_TNT:
        out_text(out, packet.count ? " " : "");
        for (unsigned bit = packet.count; bit--;)
            out_char(out, packet.payload & BIT(bit) ? 'T' : 'N');
        break;
    case PT_TIP:
    case PT_TIP_PGE:
    case PT_TIP_PGD:
    case PT_FUP:
        if (packet.has_ip)
            out_printf(out, " 0x%" PRIx64, packet.payload);
        else
            out_text(out, " suppressed");
        break;
    case PT_BIP:
    case PT_EVD:
        out_printf(out, " %s=0x%x", packet.kind == PT_BIP ? "id" : "type", packet.count);
        break;
    default:
        out_text(out, packet.has_ip ? " ip=1" : "");
    }
}
