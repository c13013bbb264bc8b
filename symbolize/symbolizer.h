/*
 * The symbolizer holds everything that is known about the code of one recording: its tasks, its
 * objects, and where to look for their files. It owns all of these. No call fails; problems with
 * files are kept on the objects.
 *
 * It is used in two alternating phases. In one, a single thread reports mappings in order of time,
 * and no lookup may run. In the other, any number of threads may resolve addresses, unwind, and
 * name different objects.
 */
#pragma once

#include "symbolize/locate/listed_ids.h"
#include "symbolize/maps/tasks.h"
#include "symbolize/object.h"
#include "symbolize/options.h"

/* A mapping as a recording describes it. */
struct recorded_mapping {
    i32 pid, tid;
    u64 start, size, file_offset;
    const char *path;
    bool executable, huge_pages;
    struct build_id build_id;
    struct file_identity identity;
};

struct symbolizer {
    struct recording_host origin;
    struct symbol_env env; /* the settings and tables that its objects share */
    struct tasks tasks;

    /* The kernel image is in no address space. It gets every kernel address outside the modules. */
    struct object *kernel;
    u64 kernel_start, kernel_end;
    struct object *guest_kernel, *guest_user;
    unsigned epoch; /* incremented when addresses change meaning in an existing address space */

    VEC(struct object *) objects;
    TABLE(struct object_entry) objects_by_key;
    struct interner paths;
    TABLE(struct inode_at_path) inodes;
    bool has_new_ids, has_new_modules;
    VEC(struct jit_code *) jit_codes;
    struct jit_search *jit_search;

    struct kernel_symbols *kernel_symbols;
    struct debuginfod *debuginfod;
};

/* The options are borrowed. The caller must set `origin` before it reports the first mapping. */
struct symbolizer *symbolizer_create(const struct symbol_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Adds an entry from the build ID table in the recording's header. */
void symbolizer_list_build_id(struct symbolizer *symbolizer, const char *path, bool in_kernel,
                              const struct build_id *id);

void symbolizer_map_user(struct symbolizer *symbolizer, struct record_time when,
                         const struct recorded_mapping *mapping);
void symbolizer_map_kernel(struct symbolizer *symbolizer, struct record_time when,
                           const struct recorded_mapping *mapping);

/* Maps a BPF program or trampoline, as a KSYMBOL record describes it. A NULL name unmaps it. */
void symbolizer_map_kernel_code(struct symbolizer *symbolizer, struct record_time when, u64 start,
                                u64 size, const char *name);

/*
 * Creates a nameless object, to be mapped over addresses whose code the recording does not
 * identify. Its frames report `cause` as the reason that they have no name.
 */
struct object *symbolizer_unknown_code(struct symbolizer *symbolizer, enum cause cause);

/*
 * Call this after each batch of sideband records, before any lookup. It applies new build IDs, and
 * reads what JIT compilers have appended to their jitdumps.
 */
void symbolizer_catch_up(struct symbolizer *symbolizer);
