/*
 * Starts the loading again when a file was overwritten under it, as a deployment may do to a
 * binary. The next reading judges the new file like any other.
 *
 *     for (unsigned reading = 0;; reading++) {
 *         reread_allow(request, reading);
 *         error = load(...);
 *         if (!reread_is_needed(request, error))
 *             break;
 *         discard the error and all that was loaded;
 *     }
 */
#pragma once

#include "cli/args/request.h"

/* Tells the loaders whether another reading can follow this one. A pipe can be read only once. */
void reread_allow(struct request *request, unsigned reading);

/* If so, says why. */
bool reread_is_needed(const struct request *request, const struct error *error);
