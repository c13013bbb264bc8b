/*
 * Where in each object the weight fell, and how much code that is. Addresses are the object's own,
 * which lie within their cache lines and pages as the running ones did.
 */
#pragma once

#include "profile/selection.h"

#define PAGE_SIZE_COUNTED 4096

struct heat_instruction {
    struct heat_instruction_key {
        u64 address;
        u32 object;
        text_id function; /* the real one */
    } key;
    u32 length; /* of the instruction; 1 if it is not known */
    text_id disassembly;
    u64 hits;
};

struct working_set {
    u64 hits, instructions, bytes, lines, pages;
};

struct heat_owner {
    struct heat_owner_key {
        u32 object;
        text_id function; /* EMPTY_TEXT for the object as a whole */
    } key;
    struct working_set set;
    u64 end; /* of its last instruction */
};

/* Instructions come in order of address, and may overlap, as when a jump skips a prefix. */
void heat_owner_add(struct heat_owner *owner, const struct heat_instruction *instruction);

struct heat {
    const struct selection *selection;
    bool is_exact;    /* otherwise the hits are samples, and the sets only what those fell on */
    bool has_lengths; /* of all the instructions */
    /* Sorted by object, with the hottest object first, and then by address. */
    TABLE(struct heat_instruction) instructions;
    struct working_set total;
    TABLE(struct heat_owner) objects;   /* in that order */
    TABLE(struct heat_owner) functions; /* the most bytes first */
};

bool selection_has_addresses(const struct selection *selection);

/* The profile must have been loaded with addresses and instructions. */
void heat_init(struct heat *heat, const struct selection *selection);
void heat_deinit(struct heat *heat);

/* By location: its place among the spots, or NO_ID. The caller frees it. */
u32 *heat_find_instructions(const struct heat *heat);
