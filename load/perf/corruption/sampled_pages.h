/*
 * Records the last time that each process's samples used each page that address space layout
 * randomization (ASLR) has placed. Another program would not have those addresses. A use thus
 * proves that the process had not yet called exec, and that its pid had not been reused.
 */
#pragma once

#include "base/containers/table.h"
#include "parser/perfdata/record.h"
#include "symbolize/maps/tasks.h"

/* A zeroed struct is empty. */
struct sampled_pages {
    TABLE(struct page_use) pages;
};

void sampled_pages_deinit(struct sampled_pages *sampled_pages);

/* Whether ASLR must have chosen this user address. If that is uncertain, it returns false. */
bool address_is_randomized(u64 runtime_addr);

/* Adds every address in a sample. `swap` says whether its stack copy needs byte swapping. */
void sampled_pages_add(struct sampled_pages *sampled_pages, const struct perf_sample *sample,
                       bool swap);

/* Call this after the last sample, and before the first lookup. */
void sampled_pages_finish(struct sampled_pages *sampled_pages);

/* Returns when the process last used an address within the mapping, or zero. */
struct record_time sampled_pages_last_use(const struct sampled_pages *sampled_pages, i32 pid,
                                          struct mapping mapping);
