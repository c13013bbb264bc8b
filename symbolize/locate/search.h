/*
 * One search for an object's files. locate.c says where to look, in two stages:
 *
 * 1. If the build ID is not known for certain, binaries are proposed, each gets a verdict, and
 *    search_choose_binary() keeps the best. Its build ID is then the one to look for.
 * 2. Files with that build ID are tried, and the first to have code, symbols or DWARF is kept for
 *    each purpose.
 *
 * Every path is noted on the object with its outcome. If no binary will do, `trouble` says why.
 */
#pragma once

#include "symbolize/locate/verdict.h"
#include "symbolize/object.h"
#include "symbolize/options.h"

struct candidate {
    struct elf_file *file;
    struct verdict verdict;
    enum lead lead;
    size_t attempt; /* among the object's */
};

struct search {
    struct object *object;
    const struct symbol_options *options;
    const char *root; /* --symfs, or "" */
    size_t first_attempt;

    struct judge *judge; /* during the first stage only */
    VEC(struct candidate) candidates;

    struct build_id id;
    bool follows_debug_link; /* so a file without an ID is known by `checksum` */
    u32 checksum;
    bool takes_any_build; /* if no ID is known, as for the file that --vmlinux names */

    struct object_files files;
    enum evidence evidence;
    bool is_final; /* more samples could not change the result */
    enum cause trouble;
};

/* `id` may be empty. The files that the search ends with are the caller's to close. */
struct search search_begin(struct object *object, struct build_id id);

/* Begins the first stage, by judging what is at the recorded path. */
void search_begin_judging(struct search *search, struct judge *judge, const char *path);

/* Whether another binary could still be better than those that have been proposed. */
bool search_wants_candidates(const struct search *search);

void search_choose_binary(struct search *search);

/* Opens and weighs the file at a path, in either stage, unless it could add nothing. */
PRINTF_LIKE(3) void search_try(struct search *search, enum lead lead, const char *format, ...);

/* The same in the second stage, for a file that has no path. It is taken over, and may be NULL. */
void search_try_image(struct search *search, const char *name, struct elf_file *file);

bool search_lacks_debug_file(const struct search *search);
bool search_has_everything(const struct search *search);

/* A few words on why a file was not used. */
const char *search_outcome(enum cause cause);
