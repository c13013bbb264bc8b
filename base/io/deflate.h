/*
 * Compresses bytes in the format of RFC 1951, about as tightly as zlib's fastest level.
 *
 * A pprof sample spells out its whole stack, which is mostly that of the sample before. zlib and
 * libdeflate cannot be told so, and spend most of their time on finding it again. Here a repeat
 * that the caller knows of costs little whatever its length, and only the bytes between repeats are
 * searched.
 */
#pragma once

#include "base/io/out.h"

/* The bytes from `start` up to `end` are the same as those that lie `distance` before them. */
struct repeat {
    size_t start, end, distance;
};

/*
 * Appends blocks that end on a whole byte, and none of which is marked as the last. The repeats
 * must be in order. `plain` must be smaller than 4 GiB.
 */
void deflate_with_repeats(struct out *out, struct span plain, const struct repeat *repeats,
                          size_t repeat_count);
