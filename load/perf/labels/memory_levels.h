/* Where in the memory hierarchy a sampled load or store was served, from PERF_SAMPLE_DATA_SRC. */
#pragma once

#include "base/base.h"

/* Keeps only the bits that memory_level_name() reads, so that equal levels are equal numbers. */
u64 memory_level_of(u64 data_source);

/* Such as "L1 hit" or "remote RAM hit". The caller frees it. */
char *memory_level_name(u64 level);
