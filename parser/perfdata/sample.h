/* Decodes SAMPLE records. A sample borrows from the bytes of its record and from the swap space. */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/record.h"

/* Holds the byte-swapped words of a record that is not in the host's byte order. */
struct swap_space {
    u64 words[LARGEST_RECORD_SIZE / sizeof(u64) + 1];
    size_t used;
};

/* Takes `count` words, in the host's order. They are borrowed from the cursor or from `space`. */
struct words read_words(struct cursor *body, u64 count, struct swap_space *space);

/*
 * Fills all of `sample` except `stamp.position`. `read_field` is set to the READ field, and is
 * empty if there is none. `body` is left with any bytes after the last field. Returns NULL, or what
 * is wrong with the record. The fields after the user stack are not checked against its size.
 * `space` may be NULL if both the record and the host are little-endian.
 */
const char *sample_decode(const struct perf_events *events, struct cursor *body, u16 misc,
                          struct swap_space *space, struct perf_sample *sample,
                          struct cursor *read_field);

/*
 * The same for the body of a little-endian record on a little-endian host. Returns false unless the
 * sample is sound, fills the body exactly and has no READ field.
 */
bool sample_decode_alone(const struct perf_events *events, struct span body, u16 misc,
                         struct perf_sample *sample);

/* Returns a deep copy in one allocation, which the caller frees. */
struct perf_sample *perf_sample_clone(const struct perf_sample *sample);
