/*
 * The build IDs in a recording's header. perf reads them as it finishes, from whatever is at each
 * sampled path then, so they are weaker evidence than an ID that the kernel put in a mapping.
 * symbolize/locate/verdict weighs those of user files. Those of the kernel, its modules and the
 * vdso are adopted here.
 */
#pragma once

#include "base/containers/table.h"
#include "symbolize/object.h"

/* What a recording says of one path. */
struct path_facts {
    VEC(struct build_id) listed_ids; /* without repeats, in the order of the header */
    u32 inode_count;                 /* how many different files were mapped from it */
    bool spans_devices;              /* they were not all on one device */
    struct file_identity newest;     /* the last of them to be mapped */
};

void path_facts_add_id(struct path_facts *path, const struct build_id *id);

/* Counts the file behind a new object. `is_known` says that its inode number was seen before. */
void path_facts_add_file(struct path_facts *path, const struct file_identity *identity,
                         bool is_known);

/* Gives an object the ID listed for its path, if it has none and no verdict is needed on that. */
void adopt_listed_id(struct object *object, const struct path_facts *path);

/*
 * Some releases of perf give a module the build ID of the one before it, or of the kernel. This
 * takes away each ID that differently named modules share, since any of them could be its true
 * owner.
 */
void distrust_shared_module_ids(struct object **objects, size_t count);

/* Whether `perf inject --jit` wrote the file, and invented the mapping of it. */
bool is_injected_jit_path(const char *path);
