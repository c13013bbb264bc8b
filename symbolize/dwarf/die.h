/* Small questions to a DIE, which libdw takes several calls to answer. */
#pragma once

#include "symbolize/dwarf/discarded.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define DIE_NESTING_LIMIT 512

/* Declares `child`. A parent that is too deep has none. */
#define die_foreach_child(child, parent, depth)                                               \
    for (Dwarf_Die child,                                                                     \
         *more_ = (depth) > DIE_NESTING_LIMIT || dwarf_child(parent, &child) ? NULL : &child; \
         more_; more_ = dwarf_siblingof(&child, &child) ? NULL : &child)

/* A DIE is known by its address in memory, which also rises in the order of the file. */
static inline u64 die_position(const Dwarf_Die *die)
{
    return (uintptr_t)die->addr;
}

/* Moves to the DIE that an attribute refers to. False, and no move, if there is none. */
static inline bool die_follow(Dwarf_Die *die, unsigned reference)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
        return false;
    *die = target;
    return true;
}

/* What all instances of a function share. */
static inline Dwarf_Die die_origin(const Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    die_follow(&origin, DW_AT_abstract_origin);
    return origin;
}

/* Whether such a DIE may hold functions or inlined instances, and is not a frame itself. */
static inline bool tag_only_groups(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Zero it to start. */
struct die_range {
    Dwarf_Addr start, end, base;
    ptrdiff_t next;
};

/* Moves to the next range of a DIE's code that the linker kept. */
static inline bool die_next_range(Dwarf_Die *die, struct die_range *range)
{
    do
        range->next = dwarf_ranges(die, range->next, &range->base, &range->start, &range->end);
    while (range->next > 0 && range->start < LOWEST_CODE_ADDRESS);
    return range->next > 0;
}

/* The same for a function, which may have been discarded though its address is not 0. */
static inline bool function_next_range(Dwarf_Die *function, const struct discarded_code *discarded,
                                       struct die_range *range)
{
    while (die_next_range(function, range)) {
        if (function_is_live(discarded, range->start, range->end))
            return true;
    }
    return false;
}

/* An attribute of the DIE or of its declaration, or NULL. It lasts while the file is open. */
static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline const char *die_linkage_name(Dwarf_Die *die)
{
    const char *name = die_string(die, DW_AT_linkage_name);
    return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}
