/*
 * Ctrl-C is how `perf record -o - | perfconv` is meant to end. It reaches both, and perf then
 * finishes the recording. So while a pipe is being read, the first interrupt is put off: it takes
 * effect only if the writer does not finish soon, or if what came was no whole recording.
 */
#pragma once

#include "base/base.h"

/* Before loading an input. Does nothing unless that is a pipe on standard input. */
void interrupt_begin(const char *path);

/* After it. Ends the program if an interrupt was put off in vain. */
void interrupt_end(bool got_whole_recording);
