/* Keeps out of a profile whatever came from a file that was overwritten while it was read. */
#pragma once

#include "load/options.h"

/*
 * Call this after each input, once all its files are closed. If a file has changed, a target that
 * may be read again gets ERROR_CHANGED. Any other target has the names from that file removed, or
 * fails if they cannot be separated from the rest.
 */
void handle_overwritten_files(struct load_target *const *targets, size_t count);
