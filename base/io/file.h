/* System calls on files, with their retries and precautions. Failures are errno values. */
#pragma once

#include "base/error.h"
#include "base/io/out.h"

#include <sys/stat.h>

/*
 * Ends the program, which defines it. `failure` is EMFILE or ENFILE. To go on would make a file
 * that is there look like one that is missing.
 */
_Noreturn void out_of_descriptors(const char *path, int failure);

/* Calls out_of_descriptors() if that is the reason why `path` could not be opened. */
void file_check_descriptors(const char *path, int failure);

/* The same after a library has failed on `path`, if it does not say why. */
void file_check_descriptors_are_left(const char *path);

/* open() with that check and O_CLOEXEC. Returns the descriptor, or -1 with errno set. */
int file_open(const char *path, int flags);

/*
 * Opens a path that a recording or a binary names. Anything but a regular file is refused unopened
 * (with EINVAL), since opening a FIFO blocks and opening a device can have effects. Returns the
 * descriptor, or -1 with errno set.
 */
int file_open_regular(const char *path, struct stat *status);

/* Appends all that `fd` has left to the memory buffer `into`. EFBIG past `limit` bytes. */
int file_read_rest(int fd, struct out *into, size_t limit);

/* The same for a regular file by name. */
int file_read_whole(const char *path, struct out *into, size_t limit);

/* The same for a path that the user gave, which may well be a pipe. */
int file_read_given(const char *path, struct out *into, size_t limit);

/* These read less than `size` only at the end of the file, or on a failure. */
size_t file_read(int fd, void *into, size_t size, int *failure);
size_t file_read_at(int fd, void *into, size_t size, u64 offset, int *failure);

/* What a buffer has added to the end of a file. */
struct file_tail {
    const struct out *writer;
    off_t start;
};

/* Leaves alone a file that another program has added to meanwhile. Safe in a signal handler. */
void file_cut_tail(const struct file_tail *tail);

/* The size of a regular file without its holes. */
u64 file_stored_size(int fd, const struct stat *status);

/* A file without a name in $TMPDIR, which vanishes when it is closed. */
struct error *file_create_temporary(int *fd);

/* The error for a failure with such a file. */
struct error *file_temporary_error(int failure);

/* In nanoseconds since 1970. */
static inline u64 file_time(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* What follows the last slash. */
const char *path_base(const char *path);

/* What precedes it, or ".". The caller frees it. */
char *path_directory(const char *path);

/* With one slash between them. The caller frees it. */
char *path_join(const char *directory, const char *name);

/* Whether it can be read only once, as a pipe or a device can. "-" is standard input. */
bool path_is_stream(const char *path);
