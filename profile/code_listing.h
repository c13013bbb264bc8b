/*
 * Every instruction of some of a profile's functions, including those that have no samples.
 * load/code/list_code fills it in. It owns its vectors, and refers to the profile by ids. A zeroed
 * listing is empty.
 */
#pragma once

#include "profile/profile.h"

struct listed_instruction {
    u32 location;    /* it has the offset, address, length, disassembly and frames */
    bool has_target; /* it is a direct branch or call */
    u64 target_address;
    text_id target_name; /* of the function there or in the GOT slot that it reads; or NO_ID */
    u64 target_offset;   /* from the start of that function */
};

/* The code of one symbol. A function has several if it has overloads, or was compiled again. */
struct listed_symbol {
    size_t first, count; /* its range in `instructions`, which are in order of address */
    const char *fault;   /* what is lacking and how to get it, as static text; or NULL */
};

struct listed_location {
    u32 location, symbol;
};

struct code_listing {
    VEC(struct listed_instruction) instructions;
    VEC(struct listed_symbol) symbols;
    TABLE(struct listed_location) locations; /* those that were asked for, if from a recording */
};

static inline void code_listing_deinit(struct code_listing *listing)
{
    vec_deinit(&listing->instructions);
    vec_deinit(&listing->symbols);
    table_deinit(&listing->locations);
}

/* The index of the symbol that holds a location, or NO_ID. */
static inline u32 code_listing_symbol_of(const struct code_listing *listing, u32 location)
{
    u32 id = table_find(&listing->locations, &location);
    return id == NO_ID ? NO_ID : listing->locations.items[id].symbol;
}

/*
 * The index of a symbol's last instruction at or below an offset. A caller's offset is within its
 * call instruction, and not at the start of that. The symbol must have instructions.
 */
static inline size_t code_listing_find(const struct code_listing *listing,
                                       const struct profile *profile,
                                       const struct listed_symbol *symbol, u64 offset)
{
    size_t low = symbol->first, high = symbol->first + symbol->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        u32 location = listing->instructions.items[middle].location;
        *(profile_location(profile, location)->offset <= offset ? &low : &high) = middle;
    }
    return low;
}
