#include "symbolize/disassembly/got.h"

#include "base/cursor.h"
#include "base/text.h"

#define SLOT_SIZE 8
#define MEMORY_BRANCH_SIZE 6

static void add_slots(struct got *self, const struct elf_file *file, const char *name)
{
    GElf_Shdr header = {0};
    struct span bytes = elf_section_bytes(elf_find_section(file->elf, name, &header));
    struct cursor cursor = cursor_over(bytes, elf_file_swaps(file));
    for (u64 elf_vaddr = header.sh_addr; cursor.left >= SLOT_SIZE; elf_vaddr += SLOT_SIZE)
        table_entry(&self->slots, &elf_vaddr)->function_vaddr = cursor_u64(&cursor);
}

static void apply_relocations(struct got *self, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Shdr symbols_header = {0};
    Elf_Scn *symbols_section = elf_getscn(elf, header->sh_link);
    gelf_getshdr(symbols_section, &symbols_header);
    Elf_Data *symbols = elf_getdata(symbols_section, NULL), *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        u32 id = table_find(&self->slots, &relocation.r_offset);
        if (id == NO_ID)
            continue;
        struct got_slot *slot = &self->slots.items[id];
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        slot->function_vaddr = index ? 0 : relocation.r_addend;
        if (index && gelf_getsym(symbols, index, &symbol))
            slot->symbol = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
    }
}

void got_init(struct got *self, const struct elf_file *file)
{
    *self = (struct got){0};
    add_slots(self, file, ".got");
    add_slots(self, file, ".got.plt");
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            header.sh_type == SHT_RELA)
            apply_relocations(self, file->elf, section, &header);
    }
}

void got_deinit(struct got *self)
{
    table_deinit(&self->slots);
}

bool x86_branches_through_memory(struct span instruction, u64 addr, u64 *slot_addr)
{
    size_t prefixes = span_starts(instruction, "\xf2", 1) || span_starts(instruction, "\x3e", 1);
    if (instruction.size != prefixes + MEMORY_BRANCH_SIZE)
        return false;
    struct cursor cursor = cursor_over(instruction, HOST_IS_BIG_ENDIAN);
    cursor_skip(&cursor, prefixes);
    struct span opcode = cursor_bytes(&cursor, 2);
    *slot_addr = addr + instruction.size + (u64)(i64)(i32)cursor_u32(&cursor);
    return span_starts(opcode, "\xff\x15", 2) || span_starts(opcode, "\xff\x25", 2);
}

const struct got_slot *got_find(const struct got *self, u64 elf_vaddr)
{
    u32 id = table_find(&self->slots, &elf_vaddr);
    return id == NO_ID ? NULL : &self->slots.items[id];
}
