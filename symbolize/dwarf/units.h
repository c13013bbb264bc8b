/*
 * Iterates over the compilation units of an object, wherever their parts are kept: in its debug
 * file, in .dwo files, or in a file that dwz shares between several debug files.
 *
 * A part that is missing or corrupt is skipped, and adds a warning to the object. The debug file
 * owns the open DWARF and its index of units, so with a symbol cache they last from one recording
 * to the next.
 */
#pragma once

#include "symbolize/dwarf/discarded.h"
#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/object.h"

struct dwarf_unit {
    u32 number;       /* in the order of the file */
    Dwarf_Off offset; /* of its DIE */
    Dwarf_CU *handle;
    Dwarf_Die skeleton;    /* has the ranges and the line table, even if the rest is in a .dwo */
    const char *directory; /* in which it was compiled, or NULL */
    struct discarded_code discarded;
};

struct dwarf_units {
    struct object *object;
    struct open_dwarf *open; /* NULL if the DWARF cannot be used */
    size_t next;
    Dwarf *own_main, *own_shared; /* only a copy has these handles */
};

/*
 * The DWARF of a debug file that no object has yet, but that one probably will have. An object that
 * points to the guess takes the DWARF over if the file is right.
 */
struct dwarf_guess {
    pthread_mutex_t lock;  /* guards the rest, and is held while the DWARF is opened */
    struct elf_file *file; /* or NULL */
    bool is_too_late;
};

void dwarf_guess_init(struct dwarf_guess *guess);
void dwarf_guess_deinit(struct dwarf_guess *guess);

/* Takes ownership of the file, and opens its DWARF unless the guess has been asked for already. */
void dwarf_guess_open(struct dwarf_guess *guess, struct elf_file *file,
                      const struct symbol_options *options);

/*
 * Opens the object's DWARF for a later dwarf_units_init(), unless that has come first. Other
 * threads can use the object meanwhile. Its lock must not be held.
 */
void dwarf_units_preload(struct object *object);

/* The object's lock must be held. */
void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose);

/*
 * Makes an iterator that another thread can use at the same time. It has libdw handles of its own
 * over the same sections, so a DIE has the same die_position() in both. It adds no warnings, and
 * must be closed first. Returns false if that is not possible, as with .dwo files.
 */
bool dwarf_units_init_copy(struct dwarf_units *copy, const struct dwarf_units *units);

/*
 * Closes the DWARF unless there is a symbol cache. If this is not called, the DWARF stays open for
 * its next user, until its file is closed.
 */
void dwarf_units_deinit(struct dwarf_units *units);

/* Returns whether the caller wants any address from `start` up to `end`. */
typedef bool range_test(void *context, u64 start, u64 end);

/* Moves to the next unit that has a range for which `is_wanted` is true. False at the end. */
bool dwarf_units_next(struct dwarf_units *units, range_test *is_wanted, void *context,
                      struct dwarf_unit *unit);

/* Sets `root` to the DIE whose children are the unit's functions. False if its .dwo is missing. */
bool dwarf_units_open_tree(struct dwarf_units *units, struct dwarf_unit *unit, Dwarf_Die *root);
