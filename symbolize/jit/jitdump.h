/*
 * Reads a jitdump file, which lists each piece of code that a JIT compiler loaded, with its name
 * and time. The file may still be growing, so it is read incrementally. A load's code, unwind table
 * and source lines stay in the file until they are needed.
 *
 * The struct jitdump owns everything that is returned. Corruption stops the reading and is kept in
 * `corruption`; the loads before it remain usable.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "symbolize/jit/lines.h"
#include "symbolize/maps/address_space.h"

/* A range of the file's bytes. Its size is 0 if the data is absent. */
struct jit_extent {
    u64 file_offset, size;
    const u8 *bytes; /* once they have been read */
};

/* One piece of code, from a JIT_CODE_LOAD or JIT_CODE_MOVE record. */
struct jit_load {
    u64 start, size;
    const char *name;
    u32 id;                /* its index in `loads`, plus one */
    bool reuses_addresses; /* some of its addresses held other code before */
    struct jit_extent code, eh_frame, debug_info;
    struct jit_lines lines; /* once `debug_info` has been read */
};

/* A zeroed one is ready to read from the start of the file. */
struct jitdump {
    VEC(struct jit_load *) loads; /* in the order of the file */
    u16 machine;                  /* an EM_* value */
    bool has_cpu_timestamps;      /* its times are not nanoseconds of CLOCK_MONOTONIC */
    const char *corruption;       /* why reading stopped at `offset`, or NULL */
    u64 offset;
    u64 first_time, last_time; /* of its loads */

    bool swap;
    bool is_from_v8;
    bool has_unbiased_lines;            /* see line_bias() */
    struct jit_extent next_eh_frame;    /* it belongs to the next load */
    TABLE(struct jit_debug_info) debug; /* each belongs to the next load at its address */
    VEC(struct jit_version) versions;
    TABLE(struct jit_index) by_index;
    struct address_spaces spaces;
    struct arena arena;
};

void jitdump_deinit(struct jitdump *dump);

/* Reads the complete records that lie between dump->offset and `size`. */
void jitdump_read(struct jitdump *dump, int fd, u64 size);

/* The code that was at the address at that time, or NULL. */
const struct jit_load *jitdump_find(const struct jitdump *dump, u64 runtime_addr, u64 time);

/* The code at the address, if no other was ever there; or NULL. */
const struct jit_load *jitdump_find_only(const struct jitdump *dump, u64 runtime_addr);

/* Returns an extent's bytes, which are read from `path` the first time. Empty if that fails. */
struct span jitdump_bytes(struct jitdump *dump, struct jit_extent *extent, const char *path);

/* Returns the source line of an address in a load, or NULL. This may also read from `path`. */
const struct jit_line *jitdump_line(struct jitdump *dump, u32 load, u64 runtime_addr,
                                    const char *path);
