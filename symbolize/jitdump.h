/*
 * A jitdump file: each piece of code that a JIT compiler made, with its name and the time at which
 * it was loaded. The file may still be growing, and is read a stretch at a time.
 */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "symbolize/address_space.h"

struct jit_load {
    u64 start, size;
    const char *name;
    u32 id;          /* its place in `loads`, plus one */
    bool reuses;     /* some of its addresses held other code before */
    u64 code_offset; /* in the file; 0 if the code is not there */
    const u8 *code;  /* once it has been read */
};

/* Zeroed: nothing has been read. */
struct jitdump {
    VEC(struct jit_load *) loads; /* in the order of the file */
    u16 machine;                  /* as ELF numbers them */
    bool has_cpu_timestamps;      /* its times are not nanoseconds of CLOCK_MONOTONIC */
    const char *fault;            /* why reading stopped for good at `offset`, or NULL */
    u64 offset;

    bool swap;
    VEC(struct jit_version) versions;
    TABLE(struct jit_index) by_index;
    struct address_spaces spaces;
    struct arena arena;
};

void jitdump_deinit(struct jitdump *dump);

/* Reads the whole records that lie between dump->offset and `size`. */
void jitdump_read(struct jitdump *dump, int fd, u64 size);

/* The code that was at the address at that time, or NULL. */
const struct jit_load *jitdump_find(const struct jitdump *dump, u64 runtime_addr, u64 time);
