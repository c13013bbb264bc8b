/*
 * The line of a terminal on which progress is shown. It is on standard error, and messages are
 * printed above it. The cursor rests at its start, so that the output of other programs overwrites
 * it. Any thread may call these functions, and a failure to write is ignored.
 */
#pragma once

#include "base/base.h"

/* Whether standard error is a terminal that can erase a line. */
bool status_line_is_possible(void);

/* The columns that the line may take; 0 while perfconv is in the background. */
size_t status_line_width(void);

void status_line_draw(const char *text);

/* Erases the line, and writes the bytes to `fd` in its place. `size` may be 0. */
void status_line_replace(int fd, const char *bytes, size_t size);

/*
 * Erases the line and stops it being drawn again. It takes no lock, so a signal handler may call
 * it.
 */
void status_line_abandon(void);
