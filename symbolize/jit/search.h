/*
 * Finds the perf maps and jitdumps of a recording's processes. One search serves all processes,
 * because a map that is named for another pid is used only if it fits just one of them.
 *
 * No call fails. The caller frees a jit_file_list with jit_file_list_deinit().
 */
#pragma once

#include "symbolize/jit/evidence.h"

typedef VEC(struct jit_file) jit_file_list;

struct jit_search *jit_search_create(void);
void jit_search_destroy(struct jit_search *search);

/* Adds a copy of `fields`, and returns it. The search owns the copy. */
struct jit_process *jit_search_add_process(struct jit_search *search, struct jit_process fields);

/* Call this after the last mapping and before the first name. Thread-safe. */
void jit_search_prepare(struct jit_search *search);

/*
 * Adds the existing files that may be the one that the process wrote at `path`. Copies that the
 * user may have supplied come first. Paths that do not exist go in the search log of `log_to`,
 * unless that is NULL.
 */
void jit_list_files(jit_file_list *files, const struct jit_process *process, const char *path,
                    struct object *log_to);

/* The same for the process's perf map, under its recorded pid and its pid in its own namespace. */
void jit_list_maps(jit_file_list *files, const struct jit_process *process, struct object *log_to);

void jit_file_list_deinit(jit_file_list *files);

/* What is known of the maps that are named for other pids. The paths belong to the search. */
struct other_pid_maps {
    const char *fitting; /* one whose dates and addresses fit the process, or NULL */
    bool is_ambiguous;   /* a different map fits it too, or that one fits another process too */
    const char *unowned; /* one in a directory of the user's that fits no process, or NULL */
};

/*
 * Looks among the maps of all pids. A process in a container names its map for its pid in that
 * namespace, which the recording does not have.
 */
struct other_pid_maps jit_search_other_pids(struct jit_search *search,
                                            const struct jit_process *process);
