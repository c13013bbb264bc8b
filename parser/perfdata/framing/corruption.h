/* What could not be read in a recording. Reading goes on wherever it is safe to. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"

/* Beyond this many, corrupt parts are only counted. */
#define CORRUPTION_LIST_LIMIT 8

struct corruption {
    const char *file;
    const char *cause;
    u64 offset;
    u64 skipped;  /* bytes that were there but not used */
    bool stopped; /* no record after it in this file was read */
};

struct corruption_log {
    VEC(struct corruption) list;
    u64 unlisted;
    struct arena arena;
};

void corruption_log_deinit(struct corruption_log *log);

/*
 * Copies the strings. Adjacent corrupt parts with one cause are merged. One that stops the reading
 * is always listed.
 */
void corruption_log_add(struct corruption_log *log, struct corruption corruption);
