/*
 * Downloads files by build ID from the servers in $DEBUGINFOD_URLS. libdebuginfod and its many
 * dependencies are loaded on first use, so they need not be installed. Downloading is thread-safe.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

enum download { DOWNLOAD_EXECUTABLE, DOWNLOAD_DEBUG_FILE };

struct debuginfod *debuginfod_create(void);
void debuginfod_destroy(struct debuginfod *debuginfod);

/* Fails if the library is missing or no server is named. */
struct error *debuginfod_check(struct debuginfod *debuginfod);

/*
 * Returns the path of the file in the client's cache, which the caller frees. On failure, returns
 * NULL and sets `failure` to a static string.
 */
char *debuginfod_download(struct debuginfod *debuginfod, enum download what,
                          const struct build_id *id, const char **failure);
