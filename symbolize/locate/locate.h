/*
 * Finds the files of an object: the binary that ran, and the files that have its symbols and its
 * debug information. A file is used only if the evidence allows that it is the recorded one.
 *
 * The object owns the files that are found. A search never fails: every path that was tried goes in
 * the object's search log, and if there is no binary, the object keeps the cause.
 */
#pragma once

#include "symbolize/object.h"

/* Searches for the object's files, unless that has been done. The object's lock must be held. */
void object_locate(struct object *object);

/*
 * Unwinding needs an object's files before there are samples to verify them with. This repeats the
 * search once object->samples is filled. It returns true if it chose other files. The old ones are
 * then closed, and anything derived from them is invalid. No other thread may be using the object.
 */
bool object_locate_again(struct object *object);

/*
 * Finds the file that .gnu_debugaltlink names, in which dwz puts the DWARF that several debug files
 * share. Returns NULL if it is not found. The object owns the result.
 */
struct elf_file *locate_shared_dwarf(struct object *object, const char *name,
                                     const struct build_id *id);

/*
 * Opens the debug file that this system has installed for the binary at a path, with no check that
 * this binary is the recorded one. Returns NULL if there is none. The caller closes it.
 */
struct elf_file *locate_installed_debug_file(const char *path);

/*
 * The directory of perf's build ID cache, which the caller frees. NULL if $HOME is needed and
 * unset. With --symfs there are two: one under that directory, and the host's own.
 */
char *locate_cache_directory(const struct symbol_env *env, bool of_host);
