/*
 * The costs of the chosen functions, by source line or by instruction. An item is one line, one
 * instruction, or a function as a whole.
 *
 * By line, the costs are those of `pprof -list`: a line's self cost is that of the samples whose
 * innermost frame is there, and its total adds what it calls or inlines. By instruction, the self
 * cost is that of `perf annotate`, and a call's total adds what it calls.
 *
 * An annotation borrows the chosen functions and the listing. Nothing here fails.
 */
#pragma once

#include "profile/analysis/annotate/chosen_functions.h"
#include "profile/code_listing.h"

enum item_kind {
    ITEM_FUNCTION,
    ITEM_LINE,
    ITEM_INSTRUCTION,
    ITEM_ADDRESS,  /* an address with samples, whose code is missing */
    ITEM_UNPLACED, /* the function's calls for which a call chain does not say where they were */
};

struct annotation_item {
    struct annotation_key {
        u32 function; /* its index among the chosen */
        u32 kind;     /* enum item_kind */
        text_id file; /* for a line; EMPTY_TEXT if it is not known */
        u32 line;
        u64 index; /* for an instruction, its index in the listing; for an address, the offset */
    } key;
    u32 location; /* of an instruction or an address */
    u64 group;    /* the address of its symbol, which keeps the instructions of each together */
    bool begins_function; /* the function is declared on this line */

    struct branch_counts branches; /* those that were taken from here */

    /* For a call that is not direct: the callee with the most weight, and how many were seen. */
    text_id callee; /* or NO_ID */
    u32 callee_count;
};

struct annotated_function {
    u32 whole; /* its ITEM_FUNCTION */
    VEC(u32)
    items; /* its other items: by file and line or by address, and any ITEM_UNPLACED last */
    const char *fault; /* why some of its instructions are missing or have no text; or NULL */

    /* The baseline has it in another build, so lines may differ and addresses do. */
    bool has_other_build;
};

struct annotation {
    const struct chosen_functions *chosen;
    const struct code_listing *listing;
    VEC(struct annotated_function) functions; /* in the order of the chosen */
    TABLE(struct annotation_item) items;
    VEC(struct cost *) costs; /* by the chosen's selections, and then by item */
    bool has_branches, has_predictions;
};

/* The listing is used only if the choice is by instruction. It may be empty. */
void annotation_init(struct annotation *annotation, const struct chosen_functions *chosen,
                     const struct code_listing *listing);
void annotation_deinit(struct annotation *annotation);

/* Whether an item has a cost in any of the selections, or a branch. */
bool annotation_item_is_hot(const struct annotation *annotation, u32 item);

/* The listed instruction of an item, or NULL. */
static inline const struct listed_instruction *
annotation_instruction(const struct annotation *annotation, const struct annotation_item *item)
{
    return item->key.kind == ITEM_INSTRUCTION
               ? &annotation->listing->instructions.items[item->key.index]
               : NULL;
}

/*
 * Returns the source files that the items are in, each once, those of the heaviest function first.
 * A file that only the baseline names is left out. The caller frees the array.
 */
text_id *annotation_files(const struct annotation *annotation, size_t *count);
