/*
 * Which instructions the weight fell on, and the working set that they make up. Addresses are ELF
 * virtual addresses, which have the same offsets within cache lines and pages as the runtime
 * addresses had.
 *
 * A `struct heat` owns its tables and borrows its selection. Nothing here fails.
 */
#pragma once

#include "profile/selection.h"

#define PAGE_SIZE_COUNTED 4096

struct heat_instruction {
    struct heat_instruction_key {
        u64 address;
        u32 object;
        text_id function; /* the real function, not one inlined in it */
    } key;
    u32 length; /* of the instruction; 1 if it is not known */
    text_id disassembly;
    u64 hits;
};

struct working_set {
    u64 hits, instructions, bytes, lines, pages;
};

/* The working set of one function or one object. */
struct heat_sum {
    struct heat_sum_key {
        u32 object;
        text_id function; /* EMPTY_TEXT for the object as a whole */
    } key;
    struct working_set set;
    u64 end; /* the end of its last instruction */
};

/*
 * Instructions must be added in order of address, and may overlap, as when a jump skips a prefix.
 */
void heat_sum_add(struct heat_sum *owner, const struct heat_instruction *instruction);

struct heat {
    const struct selection *selection;
    bool is_exact;    /* otherwise hits are samples, and the sets cover only sampled code */
    bool has_lengths; /* the length of every instruction is known */
    /* Sorted by object, with the hottest object first, and then by address. */
    TABLE(struct heat_instruction) instructions;
    struct working_set total;
    TABLE(struct heat_sum) objects;   /* the hottest first */
    TABLE(struct heat_sum) functions; /* the most bytes first */
};

bool selection_has_addresses(const struct selection *selection);

/* The profile must have been loaded with addresses and instructions. */
void heat_init(struct heat *heat, const struct selection *selection);
void heat_deinit(struct heat *heat);

/* Maps each location to its index in `instructions`, or to NO_ID. The caller frees the array. */
u32 *heat_find_instructions(const struct heat *heat);
