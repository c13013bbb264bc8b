/*
 * Checks a file against the addresses that were sampled in it. In the binary that ran, a sampled
 * address starts an instruction and a return address follows a call. In another build, about three
 * in four sampled addresses and nearly all return addresses do not.
 *
 * Return addresses are checked on x86 and arm64. Sampled addresses tell little on arm64, where
 * every instruction has the same length.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

struct sampled_address {
    u64 file_offset; /* for a return address, one less than it */
    bool is_return;
    bool may_be_junk; /* such as the last entry of a call chain; it cannot refute a file */
};

typedef VEC(struct sampled_address) sampled_addresses;

/* Sorts the addresses and removes repeats. sample_check() needs that done. */
void sampled_addresses_finish(sampled_addresses *addresses);

enum sample_result {
    SAMPLES_REFUTE,
    SAMPLES_SAY_LITTLE, /* there are too few, or one of many does not fit */
    SAMPLES_CONFIRM,    /* they fit at places all over the code */
};

struct sample_check {
    enum sample_result result;
    u32 misfits; /* not counting those that may be junk */
};

/* Looks at a few hundred of the addresses at most, so the cost has a bound. */
struct sample_check sample_check(struct elf_file *file, const sampled_addresses *addresses);

/* Whether two files give the same symbol to each address. */
bool samples_are_named_alike(struct elf_file *a, struct elf_file *b,
                             const sampled_addresses *addresses);
