/* Finds the binary that `pgo` is to write a profile of, among the objects of a profile. */
#pragma once

#include "exporters/pgo/pgo.h"

struct chosen_binary {
    struct pgo_binary binary;
    const char *name; /* for messages; borrowed from the profile or the options */
    bool has_file;    /* its recorded build was found, so its addresses are those of the file */
};

/*
 * Chooses the objects that are the file at `path` or, if that is NULL, `main_object`. Fails if
 * there is no such object. The result needs deinit even after an error.
 */
struct error *chosen_binary_init(struct chosen_binary *chosen, const struct profile *profile,
                                 const char *path, u32 main_object);
void chosen_binary_deinit(struct chosen_binary *chosen);
