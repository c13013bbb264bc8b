/*
 * Signal handling. A signal that ends the program leaves behind neither a progress bar nor half a
 * file.
 *
 * But Ctrl-C is also how `perf record -o - | perfconv` is meant to end. It reaches both, and perf
 * then finishes the recording. So while a pipe is being read, the first interrupt is deferred. It
 * takes effect only if the writer does not finish soon, or if the recording that arrived is
 * incomplete.
 *
 * The state is global, as handlers require. Pointers are borrowed until they are replaced. Nothing
 * here fails.
 */
#pragma once

#include "base/io/file.h"
#include "profile/input.h"

/*
 * Installs the handlers. They also survive a mapped file being overwritten; see
 * base/io/file_watch.h.
 */
void interrupt_install(void);

/*
 * Sets the temporary file to remove if the program ends now, or none for NULL. Returns the previous
 * one.
 */
const char *interrupt_unlink_on_exit(const char *path);

/*
 * Sets the partial output to cut from a file that cannot be replaced, as after the shell's `>`.
 * Returns the previous one.
 */
const struct file_tail *interrupt_truncate_on_exit(const struct file_tail *tail);

/*
 * A thread other than the main one calls these around each task in which it writes files. Before
 * the program ends, it waits a few seconds for such tasks, and no more of them begin.
 */
void interrupt_begin_task(void);
void interrupt_end_task(void);

struct exit_hook {
    void (*run)(void *context); /* must be safe in a signal handler, on any thread */
    void *context;
};

/*
 * Sets what to run after that wait, or nothing for NULL. Once this returns, the previous hook is
 * not in use.
 */
void interrupt_run_on_exit(const struct exit_hook *hook);

/* Prints to standard error from a hook. Returns false if nothing reads it for a few seconds. */
bool interrupt_print(const char *bytes, size_t size);

/* Does that clean-up now, and erases the progress bar. Call it before any other sudden exit. */
void interrupt_clean_up(void);

/* Call this before loading an input. It defers Ctrl-C if the input is a pipe on standard input. */
void interrupt_begin(const char *path);

/*
 * Call this after loading, with NULL if that failed. It ends the program if Ctrl-C was deferred and
 * the recording is incomplete.
 */
void interrupt_end(const struct input *input);
