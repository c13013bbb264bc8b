#include "symbolize/dwarf/lines.h"

#include <dwarf.h>

#define LEB128_MORE 0x80
#define LEB128_SIGN 0x40
#define LEB128_BITS 7
#define LAST_OPCODE 255

enum step { STEP_NO_ROW, STEP_ROW, STEP_LAST_ROW };

u64 read_leb128(struct cursor *cursor, bool is_signed)
{
    u64 value = 0;
    for (u64 shift = 0;; shift += LEB128_BITS) {
        u8 byte = cursor_u8(cursor);
        if (shift < 64)
            value |= (u64)(byte & ~LEB128_MORE) << shift;
        if (byte & LEB128_MORE)
            continue;
        bool is_negative = is_signed && (byte & LEB128_SIGN) && shift + LEB128_BITS < 64;
        return is_negative ? value | UINT64_MAX << (shift + LEB128_BITS) : value;
    }
}

bool line_header_read(struct line_header *self, struct cursor section, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!section.left || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
        return false;

    cursor_skip(&section, offset);
    u32 length = cursor_u32(&section);
    self->is_64_bit = length == DWARF3_LENGTH_64_BIT;
    struct cursor table = cursor_split(&section, self->is_64_bit ? cursor_u64(&section) : length);
    self->version = cursor_u16(&table);
    if (self->version >= 5)
        cursor_skip(&table, 2); /* the sizes of an address and of a segment selector */
    struct cursor header =
        cursor_split(&table, self->is_64_bit ? cursor_u64(&table) : cursor_u32(&table));
    self->instruction_size = cursor_u8(&header);
    if (self->version >= 4)
        cursor_u8(&header); /* operations per instruction, which is 1 except on Itanium */
    cursor_u8(&header);     /* default_is_stmt */
    u8 line_base = cursor_u8(&header);
    self->line_base = line_base > INT8_MAX ? line_base - (UINT8_MAX + 1) : line_base;
    self->line_range = cursor_u8(&header);
    self->first_special_opcode = cursor_u8(&header);
    self->operand_counts = cursor_bytes(&header, (u64)self->first_special_opcode - 1);
    self->lists = header;
    self->program = table;
    return !header.overrun && self->line_range && self->version >= 2 && self->version <= 5;
}

void line_reader_start(struct line_reader *reader, struct cursor section, Dwarf_Die *unit)
{
    bool is_sound = line_header_read(&reader->header, section, unit);
    reader->program = is_sound ? reader->header.program : (struct cursor){0};
}

static enum step run_extended_opcode(struct cursor *program, struct line_row *state)
{
    struct cursor operands = cursor_split(program, read_leb128(program, false));
    u8 opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address)
        state->elf_vaddr =
            operands.left == sizeof(u32) ? cursor_u32(&operands) : cursor_u64(&operands);
    return opcode == DW_LNE_end_sequence ? STEP_LAST_ROW : STEP_NO_ROW;
}

static u64 special_advance(const struct line_header *header, u8 opcode)
{
    return (u64)(opcode - header->first_special_opcode) / header->line_range *
           header->instruction_size;
}

static enum step run_opcode(struct line_reader *reader, struct line_row *state)
{
    const struct line_header *header = &reader->header;
    struct cursor *program = &reader->program;
    u8 opcode = cursor_u8(program);
    if (opcode >= header->first_special_opcode) {
        state->elf_vaddr += special_advance(header, opcode);
        state->line +=
            header->line_base + (opcode - header->first_special_opcode) % header->line_range;
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended_opcode(program, state);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        state->elf_vaddr += read_leb128(program, false) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        state->line += read_leb128(program, true);
        break;
    case DW_LNS_set_file:
        state->file = read_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        state->elf_vaddr += special_advance(header, LAST_OPCODE);
        break;
    case DW_LNS_fixed_advance_pc:
        state->elf_vaddr += cursor_u16(program);
        break;
    default:
        for (u8 left = header->operand_counts.bytes[opcode - 1]; left && program->left; left--)
            read_leb128(program, false);
    }
    return STEP_NO_ROW;
}

bool line_reader_next(struct line_reader *reader)
{
    static const struct line_row initial = {.file = 1, .line = 1};
    struct line_row state = initial;
    reader->rows.count = 0;
    while (reader->program.left) {
        enum step step = run_opcode(reader, &state);
        if (step != STEP_NO_ROW)
            vec_push(&reader->rows, state);
        if (step != STEP_LAST_ROW)
            continue;
        /* Some versions of lld start discarded code at -1, so that its addresses wrap around. */
        if (reader->rows.items->elf_vaddr < state.elf_vaddr)
            return true;
        state = initial;
        reader->rows.count = 0;
    }
    return false;
}

const struct line_row *line_reader_find(const struct line_reader *reader, u64 elf_vaddr)
{
    size_t count = vec_count_up_to(&reader->rows, elf_vaddr);
    return &reader->rows.items[count ? count - 1 : 0];
}

void line_reader_deinit(struct line_reader *reader)
{
    vec_deinit(&reader->rows);
}
