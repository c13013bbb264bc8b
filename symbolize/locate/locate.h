/*
 * Finds the files of an object: the binary that ran, and whatever has its symbols and its debug
 * information. A file is used only if the evidence allows that it is the recorded one.
 */
#pragma once

#include "symbolize/object.h"

/* Fills object->files, or else object->trouble; the first time only. The lock must be held. */
void object_locate(struct object *object);

/*
 * Unwinding needs files before the samples are there to check them by. Once object->samples is
 * filled, this searches again. It returns true if it found other files: the old ones are then
 * closed, and whatever was worked out from them is void. No other thread may be using the object.
 */
bool object_reconsider(struct object *object);

/* The file that dwz made several debug files share, or NULL. The object keeps it. */
struct elf_file *locate_shared_dwarf(struct object *object, const char *name,
                                     const struct build_id *id);

/* perf's build-id cache, or NULL if there is no home directory. The caller frees it. */
char *locate_cache_directory(const struct symbol_env *env);
