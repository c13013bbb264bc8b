/*
 * The compilation units of an object, wherever their parts are kept: in its debug file, in .dwo
 * files, or in the file that dwz shares between several. A part that is missing or corrupt becomes
 * the object's caveat.
 */
#pragma once

#include "symbolize/dwarf_file.h"
#include "symbolize/object.h"

struct dwarf_unit {
    Dwarf_CU *handle;
    Dwarf_Die skeleton;    /* has the ranges and the lines, even where the rest is in a .dwo */
    const char *directory; /* in which it was compiled, or NULL */
};

struct dwarf_units {
    struct object *object;
    struct dwarf_file main, shared;
    struct elf_file *shared_source;
    Dwarf_CU *last;
    bool usable;
};

void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose);
void dwarf_units_deinit(struct dwarf_units *units);

bool dwarf_units_next(struct dwarf_units *units, struct dwarf_unit *unit);

/* The DIE whose children are the unit's functions. */
bool dwarf_units_open_tree(struct dwarf_units *units, struct dwarf_unit *unit, Dwarf_Die *root);
