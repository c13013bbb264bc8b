#include "symbolize/dwarf/discarded.h"

#include "base/cursor.h"
#include "symbolize/dwarf/dwarf_file.h"

/* The most padding that is expected between two functions of one section. */
#define FUNCTION_ALIGNMENT 64

static u64 read_address(struct cursor *cursor, size_t size)
{
    return size == sizeof(u32) ? cursor_u32(cursor) : cursor_u64(cursor);
}

void hide_discarded_frames(Dwarf *dwarf, const struct symtab *symbols)
{
    Elf *elf = dwarf_getelf(dwarf);
    Elf_Data *data = dwarf_section_data(dwarf, "frame");
    if (!data)
        return;
    const u8 *ident = (const u8 *)elf_getident(elf, NULL);
    size_t address_size = ident[EI_CLASS] == ELFCLASS32 ? sizeof(u32) : sizeof(u64);
    bool swap = (ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;

    struct discarded_code discarded = {.symbols = symbols};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, false, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        struct span fields = {entry.fde.start, entry.fde.end - entry.fde.start};
        struct cursor cursor = cursor_over(fields, swap);
        u64 start = read_address(&cursor, address_size);
        u64 end = add_saturating(start, read_address(&cursor, address_size));
        if (cursor.overrun || function_is_live(&discarded, start, end))
            continue;
        /* With gold, the next function of a discarded section follows this one. */
        discarded.end = MAX(discarded.end, add_saturating(end, FUNCTION_ALIGNMENT));
        memset((u8 *)fields.bytes + address_size, 0, address_size);
    }
}
