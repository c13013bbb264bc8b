/*
 * A part of a seekable source, mapped into memory. It lasts until its last reference is released,
 * even if the source is closed. Any thread may make these calls.
 *
 * Its bytes change if the file is overwritten, so a reader must not rely on what it has checked
 * before. base/io/file_watch.h reports that, and deals with a file that has lost its pages.
 */
#pragma once

#include "parser/source.h"

#include <stdatomic.h>

struct mapped_part {
    struct span bytes;
    size_t into_page; /* how far before `bytes` the mapping begins */
    atomic_uint references;
};

/* The caller has the only reference. Returns NULL if the file cannot be mapped. */
struct mapped_part *mapped_part_create(const struct source *source, u64 offset, size_t size);

/* Takes another reference. */
struct mapped_part *mapped_part_share(struct mapped_part *part);

/* `part` may be NULL. */
void mapped_part_release(struct mapped_part *part);
