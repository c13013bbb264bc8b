/* What is in a directory, in an order that is the same on every file system. */
#pragma once

#include "base/containers/vec.h"

struct directory {
    VEC(char *) paths; /* "DIRECTORY/NAME", sorted by name, without "." and ".." */
};

/* Returns 0, or an errno and no paths. The directory needs deinit either way. */
int directory_list(struct directory *directory, const char *path);
void directory_deinit(struct directory *directory);
