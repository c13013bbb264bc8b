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

/* What is known of the discarded code in one compilation unit, or in .debug_frame. */
struct discarded_code {
    u64 end;                      /* the false addresses reach up to here; 0 if there are none */
    const struct symtab *symbols; /* of the whole binary; NULL if it is stripped */
};

/* Whether live code can start at this address. Among the false addresses, a symbol must show it. */
static inline bool start_is_live(const struct discarded_code *discarded, u64 start)
{
    if (start < LOWEST_CODE_ADDRESS)
        return false;
    if (start >= discarded->end || !discarded->symbols)
        return true;
    const struct symbol *symbol = symtab_find(discarded->symbols, start);
    return symbol && symbol->start == start;
}

/* The same for the range of one function, whose size must then be that of the symbol too. */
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
 * Gives the entries of discarded functions in .debug_frame a size of 0, so that libdw passes over
 * them. It changes the copy in memory that dwarf_file_open() made. `symbols` may be NULL.
 */
void hide_discarded_frames(Dwarf *dwarf, const struct symtab *symbols);
