/*
 * A pprof profile, already decompressed. Everything but the samples is decoded at once. The
 * samples, which are most of it, are decoded one at a time.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "base/cursor.h"
#include "proto/profile.pb-c.h"

struct pprof_id {
    u64 id;
    u32 index;
};

typedef TABLE(struct pprof_id) pprof_ids;

struct pprof_file {
    Pprof__Profile *head; /* without its samples */
    VEC(const char *) strings;
    pprof_ids mappings, locations, functions;

    struct span drop_frames_field; /* where that field is among the bytes, for messages */

    struct span bytes;
    struct cursor unread;
    struct arena arena;
};

/* Whether these first bytes of a file could be a profile's. */
bool pprof_recognises(struct span start);

/* Borrows the bytes. Returns NULL, or what is wrong. The file needs closing either way. */
const char *pprof_file_open(struct pprof_file *file, struct span bytes);
void pprof_file_close(struct pprof_file *file);

/* "" for an index that is out of range. */
const char *pprof_file_string(const struct pprof_file *file, i64 index);

/* The index in its list of the mapping, location or function with that id, or NO_ID. */
u32 pprof_index_of(const pprof_ids *ids, u64 id);

/*
 * False at the end. Otherwise *sample is the next, or NULL if that is corrupt, and the caller gives
 * it to pprof__sample__free_unpacked(). `offset` is where it began.
 */
bool pprof_file_next_sample(struct pprof_file *file, Pprof__Sample **sample, u64 *offset);
