/*
 * The files that make up a recording. Mostly that is one file. `perf record --threads` and
 * `--kcore` write a directory: `data` is an ordinary recording, and each `data.N` is bare records.
 * An HPCToolkit database is a directory too, and its main file is found in the same way.
 */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

struct container {
    char *main_file;
    char *directory;      /* that holds the main file; NULL for standard input */
    bool named_directory; /* the user named the directory, not the file in it */
    VEC(char *) parts;
};

/* `path` is a file, a directory or "-". The container needs deinit even after a failure. */
struct error *container_init(struct container *container, const char *path);
void container_deinit(struct container *container);

/* Lists the `data.N` files in order of N. */
struct error *container_find_parts(struct container *container);

/* The N of a path that ends in `data.N`, or -1. */
long container_part_number(const char *path);

/* The first number that is missing among those files, or -1. */
long container_missing_part(const struct container *container);
