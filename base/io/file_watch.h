/*
 * Notices files that are overwritten while they are being read.
 *
 * A mapping shows each write to its file at once, and reading beyond the file's new end raises
 * SIGBUS. Copying would be safe, but most of a large binary is never read. So files stay mapped,
 * and are checked afterwards: whatever was worked out from one that changed must be thrown away.
 * A file that is deleted, or replaced by a rename, has not changed, since its mapping lives on.
 *
 * Signal handlers take no context, so the list of watches is global. All threads share one, unless
 * they choose another. Thread-safe.
 */
#pragma once

#include "base/containers/interner.h"

#include <sys/stat.h>

/*
 * A thread that loads inputs of its own needs a list of its own, or it would take the changes that
 * another must hear of. NULL chooses the shared list. A list must outlive its watches.
 */
struct watch_list *watch_list_create(void);
void watch_list_destroy(struct watch_list *list);
void watch_list_choose(struct watch_list *list);

/* Whether two results of stat() for one file show that it has been written to between them. */
bool file_was_written(const struct stat *before, const struct stat *after);

/* `status` is from when the file was opened. */
struct file_watch *file_watch_begin(const char *path, const struct stat *status);

/* Notes a change if there was one. `watch` may be NULL. */
void file_watch_end(struct file_watch *watch);

/* Watches a file that a library maps by itself, for a time that the caller cannot know. */
void file_watch_until_changed(const char *path, const struct stat *status);

/* Records a change that the caller has detected by other means. */
void file_watch_note_change(const char *path);

/* Moves the paths of all that changed since the last call into a zeroed interner. */
void file_watch_take_changes(struct interner *paths);

/* The rest is for signal handlers. */

/* Puts a page of zeros where a mapped file has lost its bytes. Returns false if it cannot. */
bool file_watch_replace_lost_page(void *address);

/* The path of some file that has changed, or NULL. The program must end after this call. */
const char *file_watch_explain_crash(void);
