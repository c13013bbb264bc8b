/*
 * A signal that ends the program leaves behind neither a progress bar nor half a file.
 *
 * But Ctrl-C is also how `perf record -o - | perfconv` is meant to end. It reaches both, and perf
 * then finishes the recording. So while a pipe is being read, the first interrupt is put off: it
 * takes effect only if the writer does not finish soon, or if what came was no whole recording.
 */
#pragma once

#include "base/io/file.h"
#include "profile/input.h"

/* Also makes a mapped file that is overwritten no reason to crash; see base/io/file_watch.h. */
void interrupt_install(void);

/* Names the temporary file that is to go if the program ends now, or NULL. Returns the last one. */
const char *interrupt_unlink_on_exit(const char *path);

/* Likewise for what is being written to a file that cannot be replaced, as after `>`. */
const struct file_tail *interrupt_truncate_on_exit(const struct file_tail *tail);

/* For any other sudden end. */
void interrupt_clean_up(void);

/* Before loading an input. Does nothing unless that is a pipe on standard input. */
void interrupt_begin(const char *path);

/* After it, with NULL if it failed. Ends the program if an interrupt was put off in vain. */
void interrupt_end(const struct input *input);
