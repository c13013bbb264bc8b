/* One arm64 instruction: where it leads, and its text. Capstone does the disassembly. */
#pragma once

#include "base/base.h"

#define ARM64_INSTRUCTION_SIZE 4

/* Returns NULL in a build without capstone. The calls below accept that. Not thread-safe. */
struct arm64_disassembler *arm64_disassembler_create(void);
void arm64_disassembler_destroy(struct arm64_disassembler *disassembler);

/*
 * Writes the instruction at the start of `code`, whose address is `addr`. One that cannot be
 * disassembled is written as the directive that assembles to it: ".inst 0xd503233f".
 */
void arm64_disassemble(struct arm64_disassembler *disassembler, struct span code, u64 addr,
                       char *text, size_t text_size);

/* Returns false unless it is a direct branch or call. Sets the distance from it to its target. */
bool arm64_branch_displacement(struct span code, i64 *displacement);
