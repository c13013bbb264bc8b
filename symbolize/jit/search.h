/*
 * Looks for the perf maps and jitdumps of a recording's processes. One search serves them all,
 * because a map that is not named for its process's pid must be shown to fit no other process.
 */
#pragma once

#include "symbolize/jit/evidence.h"

typedef VEC(struct jit_file) jit_file_list;

struct jit_search *jit_search_create(void);
void jit_search_destroy(struct jit_search *search);

/* The result belongs to the search. */
struct jit_process *jit_search_add_process(struct jit_search *search, struct jit_process facts);

/* Call this after the last mapping, and before the first name. Any thread may. */
void jit_search_prepare(struct jit_search *search);

/*
 * Adds the files that may be the one which the process wrote at `path`, with the places where the
 * user may have put a copy first. Those that do not exist are noted on `noting`, unless it is NULL.
 */
void jit_list_files(jit_file_list *files, const struct jit_process *process, const char *path,
                    struct object *noting);

/* The same for its perf map, under its recorded pid and under the one in its container. */
void jit_list_maps(jit_file_list *files, const struct jit_process *process, struct object *noting);

void jit_file_list_deinit(jit_file_list *files);

/* What is known of the maps that are named for other pids. The paths belong to the search. */
struct renamed_maps {
    const char *fitting; /* one whose dates and addresses fit the process, or NULL */
    bool is_ambiguous;   /* a different map fits it too, or that one fits another process too */
    const char *unowned; /* one that the user pointed to, and that fits no process; or NULL */
};

/* A container's process names its map for its pid in there, which a recording does not have. */
struct renamed_maps jit_search_other_pids(struct jit_search *search,
                                          const struct jit_process *process);
