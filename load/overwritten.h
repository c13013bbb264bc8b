/* Keeps out of a profile whatever came from a file that was overwritten while it was read. */
#pragma once

#include "load/load.h"

/*
 * Comes after each input, once all its files are closed. If one has changed, a target that may be
 * read again gets an ERROR_CHANGED. Any other loses the names from that file, or fails if they
 * cannot be told from the rest.
 */
void handle_overwritten_files(struct load_target *const *targets, size_t count);
