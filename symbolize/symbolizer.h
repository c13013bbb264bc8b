/*
 * Everything that is known about the code of one recording: its tasks, its objects, and where to
 * look for their files.
 *
 * One thread tells it what was mapped, in order of time, while no other is asking. In between, any
 * number of threads may resolve addresses, unwind, and name different objects.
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
    const struct symbol_options *options;
    struct origin origin;
    struct symbol_env env; /* the part of all this that its objects can see */
    struct tasks tasks;

    /* The kernel proper lies behind the modules, and takes every kernel address that is in none. */
    struct object *kernel;
    u64 kernel_start, kernel_end;
    struct object *guest_kernel, *guest_user;
    unsigned epoch; /* counts the changes that give addresses new meanings within an old space */

    VEC(struct object *) objects;
    TABLE(struct object_entry) objects_by_key;
    struct interner paths;
    TABLE(struct inode_at_path) inodes;
    bool has_new_ids, has_new_modules;
    bool has_all_samples; /* counting is over, so a file that is in doubt will stay so */
    VEC(struct jit_code *) jit_codes;
    struct jit_search *jit_search;

    struct kernel_symbols *kernel_symbols;
    struct debuginfod *debuginfod;
};

/*
 * The options are borrowed. Between namings they may be swapped for some that differ in `inlines`
 * and `lines`. `origin` is to be set before the first mapping.
 */
struct symbolizer *symbolizer_create(const struct symbol_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Adds an entry of the header's table of build IDs. */
void symbolizer_list_build_id(struct symbolizer *symbolizer, const char *path, bool in_kernel,
                              const struct build_id *id);

void symbolizer_map_user(struct symbolizer *symbolizer, struct record_time when,
                         const struct recorded_mapping *mapping);
void symbolizer_map_kernel(struct symbolizer *symbolizer, struct record_time when,
                           const struct recorded_mapping *mapping);

/* A NULL name removes the code. */
void symbolizer_map_kernel_code(struct symbolizer *symbolizer, struct record_time when, u64 start,
                                u64 size, const char *name);

/* An object to map where the recording, for this cause, does not say what code there is. */
struct object *symbolizer_unknown_code(struct symbolizer *symbolizer, enum cause cause);

/* Ends a run of changes. Reads what JIT compilers have written since the last. */
void symbolizer_catch_up(struct symbolizer *symbolizer);
