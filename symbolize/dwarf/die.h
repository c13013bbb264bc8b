/*
 * Helpers for reading DIEs, each of which takes several calls to libdw. Malformed DWARF gives false
 * or NULL, as a missing attribute does.
 */
#pragma once

#include "symbolize/dwarf/discarded.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define DIE_NESTING_LIMIT 512

/*
 * Loops over the children of a DIE, and declares `child`. Beyond the nesting limit there are none.
 */
#define die_foreach_child(child, parent, depth)                                               \
    for (Dwarf_Die child,                                                                     \
         *more_ = (depth) > DIE_NESTING_LIMIT || dwarf_child(parent, &child) ? NULL : &child; \
         more_; more_ = dwarf_siblingof(&child, &child) ? NULL : &child)

/* Identifies a DIE by its address in memory, which increases in file order. */
static inline u64 die_position(const Dwarf_Die *die)
{
    return (uintptr_t)die->addr;
}

/* Moves to the DIE that an attribute refers to. If there is none, returns false and stays. */
static inline bool die_follow(Dwarf_Die *die, unsigned reference)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
        return false;
    *die = target;
    return true;
}

/* Returns the abstract origin, which all instances of a function share, or else the DIE itself. */
static inline Dwarf_Die die_origin(const Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    die_follow(&origin, DW_AT_abstract_origin);
    return origin;
}

/* Whether a DIE with this tag may contain functions or inlined instances without being a frame. */
static inline bool tag_is_container(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* An iterator over a DIE's address ranges. A zeroed one is before the first. */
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

/* Returns a string attribute of the DIE or its declaration, or NULL. The open DWARF owns it. */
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
