/*
 * Checks a file against the addresses that were sampled in it. In the binary that ran, a sampled
 * address starts an instruction and a return address follows a call. In another build, about three
 * in four sampled addresses and nearly all return addresses do not; we call those misfits.
 *
 * Return addresses are checked on x86 and arm64. Sampled addresses tell little on arm64, where
 * every instruction has the same length. The check never fails: on other architectures it is
 * inconclusive.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

struct sampled_address {
    u64 file_offset; /* for a return address, the offset minus 1 */
    bool is_return;
    bool may_be_junk; /* it cannot refute a file; the last entry of a call chain is one example */
};

typedef VEC(struct sampled_address) sampled_addresses;

/* Sorts the addresses and removes duplicates. This must precede sample_check(). */
void sampled_addresses_finish(sampled_addresses *addresses);

enum sample_result {
    SAMPLES_REFUTE,
    SAMPLES_INCONCLUSIVE, /* there are too few addresses, or only one of many is a misfit */
    SAMPLES_CONFIRM,      /* the addresses fit in many separate regions of the code */
};

struct sample_check {
    enum sample_result result;
    u32 misfits; /* not counting the addresses that may be junk */
};

/* Examines at most a few hundred of the addresses, which bounds the cost. */
struct sample_check sample_check(struct elf_file *file, const sampled_addresses *addresses);

/* Whether two files agree on the symbol of every address for which both have one. */
bool samples_are_named_alike(struct elf_file *a, struct elf_file *b,
                             const sampled_addresses *addresses);
