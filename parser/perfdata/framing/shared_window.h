/*
 * A window on a source's records that several threads can keep: either a mapped part of a file, or
 * a buffer for decompressed bytes. It lasts until its last reference is released, even if the
 * source is closed. Any thread may make these calls.
 *
 * Mapped bytes change if the file is overwritten, so a reader must not rely on what it has checked
 * before. base/io/file_watch.h reports that, and deals with a file that has lost its pages.
 */
#pragma once

#include "parser/source.h"

#include <stdatomic.h>

struct shared_window {
    struct span bytes;
    u8 *buffer;       /* the same bytes, for its creator to fill; NULL if they are mapped */
    size_t into_page; /* how far before `bytes` the mapping begins */
    atomic_uint references;
};

/*
 * After either of these, the caller has the only reference. The first returns NULL if the file
 * cannot be mapped.
 */
struct shared_window *shared_window_map(const struct source *source, u64 offset, size_t size);
struct shared_window *shared_window_allocate(size_t size);

/* Takes another reference. */
struct shared_window *shared_window_share(struct shared_window *window);

/* `window` may be NULL. */
void shared_window_release(struct shared_window *window);
