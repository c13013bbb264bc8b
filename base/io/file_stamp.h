/* Tells whether a file is still what it was, without reading it. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

/* A stamp has no padding, so it can be hashed. A zeroed one means that there was no file. */
struct file_stamp {
    u64 device, inode, size;
    u64 modified, changed; /* in nanoseconds since 1970; no program can set `changed` back */
};

struct file_stamp file_stamp_of(const struct stat *status);
struct file_stamp file_stamp_at(const char *path);

bool file_stamp_equal(const struct file_stamp *a, const struct file_stamp *b);

/* The clock that files are dated by. */
u64 file_clock_now(void);

/*
 * Whether any write from `time` on would change the stamp. The clock ticks slowly, and a second
 * write within one tick goes unnoticed, so the file's last change must be in an earlier tick.
 */
bool file_stamp_vouches_from(const struct file_stamp *stamp, u64 time);
