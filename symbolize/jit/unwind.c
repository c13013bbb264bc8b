#include "symbolize/jit/unwind.h"

#include "base/cursor.h"
#include "symbolize/unwind/arch.h"

/* The table has pc-relative addresses, which assume that it lies directly after the code. */
#define CODE_ADDRESS 0x1000
#define TABLE_ALIGNMENT 8

#define SECTION_NAMES "\0.shstrtab\0.eh_frame"

enum { SECTION_NONE, SECTION_OF_NAMES, SECTION_EH_FRAME, SECTION_COUNT };

/* All of the file except the table, which follows it. */
struct image_start {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    char names[sizeof SECTION_NAMES];
};

static void to_file_order(void *items, size_t size, Elf_Type type, unsigned encoding)
{
    Elf_Data data = {.d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
    elf64_xlatetof(&data, &data, encoding);
}

static u8 encoding_of(const struct jit_unwind_info *info)
{
    return info->swap != HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
}

/* Python leaves the machine out of its jitdump, so we infer it from the return address register. */
static u16 machine_of(const struct jit_unwind_info *info)
{
    static const struct arch *const candidates[] = {&arch_x86_64, &arch_i386, &arch_arm64};
    u8 ident[EI_NIDENT] = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = encoding_of(info)};
    Elf_Data data = {.d_buf = (void *)info->eh_frame.bytes, .d_size = info->eh_frame.size};
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (info->elf_machine || dwarf_next_cfi(ident, &data, true, 0, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return info->elf_machine;
    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
        const struct arch *arch = candidates[i];
        if (entry.cie.return_address_register ==
            (arch->link != NO_REGISTER ? arch->link : arch->pc))
            return arch->elf_machine;
    }
    return EM_NONE;
}

static void write_image(struct out *image, const struct jit_unwind_info *info, u16 machine)
{
    u8 encoding = encoding_of(info);
    struct image_start start = {.names = SECTION_NAMES};
    start.header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct image_start, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_OF_NAMES,
    };
    start.sections[SECTION_OF_NAMES] = (Elf64_Shdr){
        .sh_name = 1,
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct image_start, names),
        .sh_size = sizeof start.names,
    };
    start.sections[SECTION_EH_FRAME] = (Elf64_Shdr){
        .sh_name = 1 + sizeof ".shstrtab",
        .sh_type = SHT_PROGBITS,
        .sh_flags = SHF_ALLOC,
        .sh_addr = CODE_ADDRESS + round_up(info->code_size, TABLE_ALIGNMENT),
        .sh_offset = sizeof start,
        .sh_size = info->eh_frame.size,
    };
    to_file_order(&start.header, sizeof start.header, ELF_T_EHDR, encoding);
    to_file_order(start.sections, sizeof start.sections, ELF_T_SHDR, encoding);
    out_bytes(image, &start, sizeof start);
    out_bytes(image, info->eh_frame.bytes, info->eh_frame.size);
}

Dwarf_Frame *jit_unwind_table_open(struct jit_unwind_table *table,
                                   const struct jit_unwind_info *info)
{
    *table = (struct jit_unwind_table){.elf_machine = machine_of(info)};
    write_image(&table->image, info, table->elf_machine);
    table->elf = elf_memory(table->image.bytes, table->image.size);
    table->cfi = table->elf ? dwarf_getcfi_elf(table->elf) : NULL;
    Dwarf_Frame *frame;
    bool found = table->cfi &&
                 dwarf_cfi_addrframe(table->cfi, CODE_ADDRESS + info->offset_in_code, &frame) == 0;
    return found ? frame : NULL;
}

void jit_unwind_table_close(struct jit_unwind_table *table)
{
    if (table->cfi)
        dwarf_cfi_end(table->cfi);
    elf_end(table->elf);
    out_deinit(&table->image);
}
