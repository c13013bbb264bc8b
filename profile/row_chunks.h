/*
 * Cuts a profile's rows into chunks, for work that adds up rows by some group of stacks. A chunk of
 * compact rows is summed by those groups as it is read, which leaves far fewer rows to look at.
 */
#pragma once

#include "profile/row_reader.h"

/* A zeroed chunk is ready for row_chunk_cut(), and can be cut again after it has been read. */
struct row_chunk {
    const struct row *first, *end; /* the result of row_chunk_read() */

    const struct profile *profile;
    struct row_range range;
    VEC(struct row) sums;
};

/* Takes the next rows from those that are `left`. Returns false if there are none. */
bool row_chunk_cut(struct row_chunk *chunk, const struct profile *profile, struct row_range *left);

/*
 * A row of the result may be the sum of several that have the same context, event and group, and
 * then has the stack of one of them. `group_of` is indexed by stack; if it is NULL, each stack is a
 * group. Any thread may call this.
 */
void row_chunk_read(struct row_chunk *chunk, const u32 *group_of);

void row_chunk_deinit(struct row_chunk *chunk);
