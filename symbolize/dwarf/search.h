/*
 * Finds the function, the inlined instances and the row of the line table that hold each of some
 * addresses. It reads no names.
 *
 * libdw's lookups search afresh for each address. Here all the addresses are known in advance and
 * sorted, so each unit that contains any is walked once, and the walk enters only the functions
 * that contain one.
 *
 * What is found for an address does not depend on the other addresses. So several searches can
 * share out an object's addresses, and run on different threads. Nothing here fails.
 */
#pragma once

#include "symbolize/dwarf/lines.h"
#include "symbolize/dwarf/units.h"
#include "symbolize/lookup.h"

/* A function, or an inlined instance of one, that holds an address. */
struct found_scope {
    Dwarf_Die die;
    struct found_scope *parent; /* NULL for a function */
    u32 depth;
    struct scope_details *details; /* NULL, and left for the caller to use */
};

/* What one unit says about an address. If the code was folded, a later unit may know better. */
struct finding {
    u64 order; /* the number of the unit, and below it the number of the unit's range */
    struct dwarf_unit *unit;
    const struct search_target *target;
    struct found_scope *scope; /* the innermost, or NULL */
    u32 file, line;            /* of the row, if there is one */
    bool has_row;
    bool matches_symbol; /* the function has the name of the target's symbol */
};

/* How well the function that holds a target agrees with the target's symbol. */
enum match { MATCH_NO_FUNCTION, MATCH_OTHER_NAME, MATCH_SAME_NAME };

/* An address that is being looked up. If its code was folded, several functions claim it. */
struct search_target {
    u64 elf_vaddr;
    struct address_lookup *lookup;
    struct function_name symbol;

    /* The rest is the search's own state. */
    enum match match; /* of the best function so far, in any unit */
    bool has_finding;
    bool is_in_unit;
    bool has_overlap;          /* several of the unit's ranges contain it */
    bool has_rival_rows;       /* several sequences of the line table contain it */
    struct found_scope *scope; /* the innermost found so far in the unit, or NULL */
    struct finding *finding;   /* in the unit, once its DIEs have been walked */
    u64 row_distance;          /* if it has rival rows, how badly its row fits its function */
};

struct dwarf_search {
    struct dwarf_units units;
    struct naming_options options;
    struct address_lookup *lookups;
    size_t count;

    /* The results. They point into the DWARF, and are valid only while that is open. */
    VEC(struct finding) findings;      /* sorted by `order`, and then by address */
    VEC(struct search_target) targets; /* by address */
    struct arena arena;
};

/*
 * Each lookup must have its one frame from the symbol table. The search borrows the lookups and the
 * open DWARF, and changes no lookup.
 */
void dwarf_search_init(struct dwarf_search *search, struct dwarf_units units,
                       struct naming_options options, struct address_lookup *lookups, size_t count);
void dwarf_search_deinit(struct dwarf_search *search);

void dwarf_search_run(struct dwarf_search *search);

static inline struct found_scope *function_of_scope(struct found_scope *scope)
{
    while (scope->parent)
        scope = scope->parent;
    return scope;
}
