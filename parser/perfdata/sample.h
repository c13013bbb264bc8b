/* Decodes SAMPLE records. A sample borrows from the bytes of its record and from the swap space. */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/record.h"

/* Where the words of an other-endian record are turned around. */
struct swap_space {
    u64 words[LARGEST_RECORD_SIZE / sizeof(u64) + 1];
    size_t used;
};

/* Takes `count` words, in the host's order. They are borrowed from the cursor or from `space`. */
struct words read_words(struct cursor *body, u64 count, struct swap_space *space);

/*
 * Fills all of `sample` but its position. `counters` becomes the READ field, or is left with no
 * bytes, and `body` is left with what lies beyond the last field. Returns NULL, or what is wrong
 * with the record.
 */
const char *sample_decode(const struct perf_events *events, struct cursor *body, u16 misc,
                          struct swap_space *space, struct perf_sample *sample,
                          struct cursor *counters);

/* A copy that owns all it points to, in one block for free(). */
struct perf_sample *perf_sample_clone(const struct perf_sample *sample);
