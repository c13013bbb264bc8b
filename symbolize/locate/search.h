/*
 * The state of one search for an object's files. locate.c says where to look, in two stages:
 *
 * 1. If the build ID is not known for certain, each candidate binary gets a verdict, and
 *    search_choose_binary() keeps the best. Its build ID is then the one to look for.
 * 2. Files with that build ID are tried, and the first to have code, symbols or DWARF is kept for
 *    each purpose.
 *
 * No call fails. Every path goes in the object's search log with its outcome, and if no binary is
 * acceptable, `cause` says why. The search closes the files that it rejects.
 */
#pragma once

#include "symbolize/locate/verdict.h"
#include "symbolize/object.h"
#include "symbolize/options.h"

struct candidate {
    struct elf_file *file;
    struct verdict verdict;
    enum found_by found_by;
    size_t attempt; /* its index in the object's search log */
};

struct search {
    struct object *object;
    const struct symbol_options *options;
    const char *root; /* --symfs, or "" */
    size_t first_attempt;

    struct verifier *verifier; /* set during the first stage only */
    VEC(struct candidate) candidates;

    struct build_id id;
    bool follows_debug_link; /* a file without a build ID is then verified by `checksum` */
    u32 checksum;
    bool takes_any_build; /* accept a file though no ID is known, as for --vmlinux */

    struct object_files files;
    enum evidence evidence;
    bool is_final; /* more samples could not change the result */
    enum cause cause;
};

/* `id` may be empty. The caller must close the files that are in `files` at the end. */
struct search search_begin(struct object *object, struct build_id id);

/* Begins the first stage, by checking the file at the recorded path. Borrows the verifier. */
void search_begin_verifying(struct search *search, struct verifier *verifier, const char *path);

/* Whether another binary could still be better than the candidates so far. */
bool search_wants_candidates(const struct search *search);

/*
 * Ends the first stage. If different builds fit equally well and name the samples differently, none
 * is chosen.
 */
void search_choose_binary(struct search *search);

/* Opens and examines the file at a path, in either stage, unless it could add nothing. */
PRINTF_LIKE(3)
void search_try(struct search *search, enum found_by found_by, const char *format, ...);

/*
 * The same for an absolute path of the recorded machine, in the second stage. With --symfs, it is
 * tried under that directory, and then on the host if the build ID is known.
 */
PRINTF_LIKE(3)
void search_try_in_roots(struct search *search, enum found_by found_by, const char *format, ...);

/* Tries a path outside --symfs, where only a file with the recorded build ID is acceptable. */
void search_try_on_host(struct search *search, const char *path);

bool search_has_candidate_binary(const struct search *search);

/*
 * Examines an in-memory image, in the second stage. Takes ownership of `file`, which may be
 * NULL.
 */
void search_try_image(struct search *search, const char *name, struct elf_file *file);

bool search_lacks_debug_file(const struct search *search);
bool search_has_everything(const struct search *search);

/* Returns a few words for the search log on why a file was not used. */
const char *search_outcome(enum cause cause);
