/*
 * Reads a unit's line table one sequence at a time. A sequence has the rows of one contiguous range
 * of code, which is usually one section of an object file.
 *
 * libdw sorts the rows of all sequences into one list. That mixes the rows of a discarded or folded
 * function with those of the live code at the same addresses, and they cannot be separated again.
 * So we run the line program ourselves.
 *
 * The reader borrows the section, and owns its rows. Corruption just ends the table early.
 */
#pragma once

#include "base/containers/vec.h"
#include "base/cursor.h"

#include <elfutils/libdw.h>

/* A row applies from its address up to that of the next row. */
struct line_row {
    u64 elf_vaddr;
    u32 file; /* an index for file_table_path() */
    u32 line;
};

struct line_header {
    u16 version;
    bool is_64_bit;
    u8 instruction_size, line_range, first_special_opcode;
    int line_base;
    struct span operand_counts; /* of the standard opcodes */
    struct cursor lists;        /* of directories and files */
    struct cursor program;
};

/* `section` is .debug_line. Returns false if the unit's table is missing or its header corrupt. */
bool line_header_read(struct line_header *header, struct cursor section, Dwarf_Die *unit);

u64 read_leb128(struct cursor *cursor, bool is_signed);

/* A zeroed reader has no sequences. */
struct line_reader {
    VEC(struct line_row) rows; /* of the current sequence; the last one only marks its end */

    struct line_header header;
    struct cursor program; /* what is left of it */
};

/* Moves to the table of a unit. A table that is missing or corrupt has no sequences. */
void line_reader_start(struct line_reader *reader, struct cursor section, Dwarf_Die *unit);

/* Reads the next sequence into `rows`, which then has at least two. False at the end. */
bool line_reader_next(struct line_reader *reader);

/* The row that holds an address of the current sequence. */
const struct line_row *line_reader_find(const struct line_reader *reader, u64 elf_vaddr);

void line_reader_deinit(struct line_reader *reader);
