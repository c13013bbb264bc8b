/*
 * The compilation units of an object, wherever their parts are kept: in its debug file, in .dwo
 * files, or in the file that dwz shares between several. A part that is missing or corrupt becomes
 * the object's warning. Given a cache, the open DWARF and its index of units stay with the file.
 */
#pragma once

#include "symbolize/dwarf/discarded.h"
#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/object.h"

struct dwarf_unit {
    Dwarf_CU *handle;
    Dwarf_Die skeleton;    /* has the ranges and the lines, even where the rest is in a .dwo */
    const char *directory; /* in which it was compiled, or NULL */
    struct discarded_code discarded;
};

struct dwarf_units {
    struct object *object;
    struct open_dwarf *open; /* NULL if it is not usable */
    size_t next;
};

void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose);

/* Without this, the DWARF stays open for its next user, or until its file is closed. */
void dwarf_units_deinit(struct dwarf_units *units);

/* Says whether there is anything of interest from `start` up to `end`. */
typedef bool range_test(void *context, u64 start, u64 end);

/* The next unit that has code in a range of interest. */
bool dwarf_units_next(struct dwarf_units *units, range_test *is_wanted, void *context,
                      struct dwarf_unit *unit);

/* The DIE whose children are the unit's functions. */
bool dwarf_units_open_tree(struct dwarf_units *units, struct dwarf_unit *unit, Dwarf_Die *root);
