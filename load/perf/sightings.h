/*
 * When each process was last seen to use each page, among the pages that address space layout
 * randomization (ASLR) has placed. Another program would not have those addresses, so they prove
 * that the process had not yet called exec, nor given way to another with its pid.
 */
#pragma once

#include "base/containers/table.h"
#include "parser/perfdata/record.h"
#include "symbolize/maps/tasks.h"

/* Zeroed: empty. */
struct sightings {
    TABLE(struct sighting) pages;
};

void sightings_deinit(struct sightings *sightings);

/* Whether ASLR must have chosen this user address. It errs towards false. */
bool address_is_randomized(u64 runtime_addr);

/* Adds every address that a sample holds. `swap` says whether its stack copy is other-endian. */
void sightings_add(struct sightings *sightings, const struct perf_sample *sample, bool swap);

/* Ends the adding. */
void sightings_finish(struct sightings *sightings);

/* When the process last used an address within the mapping; or zero. */
struct record_time sightings_last(const struct sightings *sightings, i32 pid,
                                  struct mapping mapping);
