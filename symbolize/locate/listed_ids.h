/*
 * Keeps the build IDs that are listed in a recording's header, by path.
 *
 * perf reads these IDs as it finishes, from whatever file is then at each sampled path. So they are
 * weaker evidence than an ID that the kernel put in an mmap record. For user files,
 * symbolize/locate/verdict decides whether to trust them. For the kernel, its modules and the vdso,
 * this module copies them to the objects. No call fails.
 */
#pragma once

#include "base/containers/table.h"
#include "symbolize/object.h"

/* What a recording says about one path. The symbolizer owns these. */
struct path_facts {
    VEC(struct build_id) listed_ids; /* without repeats, in the order of the header */
    u32 inode_count;                 /* how many different files were mapped from it */
    bool spans_devices;              /* those files were not all on one device */
    struct file_identity newest;     /* the one that was mapped last */
};

void path_facts_add_id(struct path_facts *path, const struct build_id *id);

/* Counts the file of a new object. `is_known` says that its inode number was seen at this path. */
void path_facts_add_file(struct path_facts *path, const struct file_identity *identity,
                         bool is_known);

/*
 * Gives an object the ID that is listed for its path, unless it has one already or is a user file,
 * whose listed ID must be verified first.
 */
void adopt_listed_id(struct object *object, const struct path_facts *path);

/*
 * Some releases of perf give a module the build ID of the previous module, or of the kernel. This
 * clears every ID that modules with different names share, since it could belong to any of them.
 */
void distrust_shared_module_ids(struct object **objects, size_t count);

/* Whether `perf inject --jit` wrote the file and synthesized its mapping. */
bool is_injected_jit_path(const char *path);
