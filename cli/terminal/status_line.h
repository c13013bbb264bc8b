/*
 * The line of a terminal on which progress is shown. It is on standard error, as messages are, and
 * gives way to them. The cursor rests at its start, so that what others write covers it.
 */
#pragma once

#include "base/base.h"

/* Whether standard error is a terminal that can rub a line out. */
bool status_line_is_possible(void);

/* The columns that it may take; 0 while perfconv is in the background. */
size_t status_line_width(void);

void status_line_draw(const char *text);

/* Rubs it out, and writes the bytes in its place. There need not be any. */
void status_line_replace(int fd, const char *bytes, size_t size);

/* Rubs it out for good, without waiting for any lock, so a signal handler may call it. */
void status_line_abandon(void);
