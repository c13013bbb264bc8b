/* Small questions to a DIE, which libdw takes several calls to answer. */
#pragma once

#include "base/base.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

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
