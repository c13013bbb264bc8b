/* The branch stacks that one thread has counted: their edges, and if wanted their sequences. */
#pragma once

#include "load/perf/stacks/branch_entries.h"
#include "profile/profile.h"

/*
 * Zeroed: empty. The keys are the profile's, with sites in place of locations, and a subject in
 * place of the context or event.
 */
struct branch_tally {
    struct branch_tables tables;
    VEC(u32) sites; /* of the stack in hand */
};

void branch_tally_deinit(struct branch_tally *tally);

void branch_tally_add(struct branch_tally *tally, struct branch_reader *reader, u32 subject,
                      unsigned details);

/* `locations` is by site, and `subjects` has the context and the event of each subject. */
void branch_tally_merge(struct branch_tally *tally, struct profile *profile, const u32 *locations,
                        const struct row_key *subjects);
