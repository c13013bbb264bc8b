/*
 * One search for an object's files. locate.c says where to look, and this weighs each candidate and
 * keeps the best for each purpose. If none will do, `trouble` says why.
 */
#pragma once

#include "symbolize/object.h"
#include "symbolize/options.h"

/* What a candidate must show when there is no build id to compare. */
enum proof {
    PROOF_ID_ONLY,  /* nothing else will do */
    PROOF_INODE,    /* it is the very file */
    PROOF_JUDGED,   /* it stands at the recorded path, and has not changed */
    PROOF_FIT,      /* the user pointed to it, and it fits the mappings */
    PROOF_CHECKSUM, /* the binary's debug link has its checksum */
    PROOF_NONE,
};

struct search {
    struct object *object;
    const struct symbol_options *options;
    const char *root; /* --symfs, or "" */
    struct build_id id;
    u32 checksum;
    struct object_files files;
    enum gap trouble;
};

/* The files that it finds are the caller's to close. Attempts are noted on the object. */
struct search search_begin(struct object *object, struct build_id id);

/* Opens and weighs the file at a path, unless it could add nothing. */
PRINTF_LIKE(3) void search_try(struct search *search, enum proof proof, const char *format, ...);

/* Takes over `file`. Where that is NULL, `gap` says why. */
void search_consider(struct search *search, const char *path, struct elf_file *file, enum gap gap,
                     enum proof proof);

bool search_lacks_debug_file(const struct search *search);
bool search_has_everything(const struct search *search);

/* A few words on why a file was not used. */
const char *search_outcome(enum gap gap);
