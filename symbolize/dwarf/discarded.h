/*
 * Tells the debug information of live code from that of code which the linker discarded.
 *
 * A linker does not remove the DWARF of a section that it discards. It only gives it a false
 * address: ld.bfd and lld write 0 or 1, and gold writes each function's offset in the section. A
 * position-independent binary has live code at addresses as low as 0x600, so the two can overlap.
 */
#pragma once

#include "symbolize/elf/symtab.h"

#include <elfutils/libdw.h>

/* A range that starts below this address was discarded. */
#define LOWEST_CODE_ADDRESS 2

/* What is known about the discarded code in one compilation unit, or in .debug_frame. */
struct discarded_code {
    u64 end;                      /* the false addresses reach up to here; 0 if there are none */
    const struct symtab *symbols; /* of the whole binary; NULL if it is stripped */
};

/*
 * Whether live code can start at this address. Within the range of the false addresses, a symbol
 * must start there too.
 */
static inline bool start_is_live(const struct discarded_code *discarded, u64 start)
{
    if (start < LOWEST_CODE_ADDRESS)
        return false;
    if (start >= discarded->end || !discarded->symbols)
        return true;
    const struct symbol *symbol = symtab_find(discarded->symbols, start);
    return symbol && symbol->start == start;
}

/* The same for a function's range. Within the false addresses, its size must match the symbol's. */
static inline bool function_is_live(const struct discarded_code *discarded, u64 start, u64 end)
{
    if (!start_is_live(discarded, start))
        return false;
    if (start >= discarded->end || !discarded->symbols)
        return true;
    const struct symbol *symbol = symtab_find(discarded->symbols, start);
    return !symbol->sized || symbol->end == end;
}

/*
 * Sets the size of each discarded function's FDE in .debug_frame to 0, so that libdw skips it. This
 * changes the private copy that dwarf_file_open() made. `symbols` may be NULL.
 */
void hide_discarded_frames(Dwarf *dwarf, const struct symtab *symbols);
