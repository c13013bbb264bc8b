/*
 * The one way that calls fail: they return a `struct error *`, which is NULL on success. Whoever
 * receives an error passes it on or destroys it. Libraries never print.
 */
#pragma once

#include "base/base.h"

enum error_kind {
    ERROR_USAGE,       /* the request makes no sense, whatever the input */
    ERROR_SYSTEM,      /* a system call failed */
    ERROR_INPUT,       /* the input cannot give what was asked for */
    ERROR_CHANGED,     /* a file changed while it was read, so another reading may succeed */
    ERROR_CLOSED_PIPE, /* whoever read the output has gone */
};

struct error {
    enum error_kind kind;
    char *message; /* "FILE: cause; remedy", with the offset where there is one */
};

/* `file` may be NULL. */
PRINTF_LIKE(3)
__attribute__((returns_nonnull)) struct error *error_create(enum error_kind kind, const char *file,
                                                            const char *format, ...);

/* "FILE: cannot ACTION: reason", with a remedy for the reasons that have one. */
__attribute__((returns_nonnull)) struct error *error_from_errno(const char *file,
                                                                const char *action, int number);

void error_destroy(struct error *error);

/* Keeps the first of two errors, either of which may be NULL. */
struct error *error_first(struct error *first, struct error *second);
