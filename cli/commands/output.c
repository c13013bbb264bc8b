#include "cli/commands/output.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/terminal/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define LINK_LIMIT 40

/*
 * Resolves symbolic links, even if the last one dangles. Returns NULL if they lead to a descriptor
 * in /proc.
 */
static char *follow_links(const char *start)
{
    char *path = mem_strdup(start), target[PATH_MAX];
    for (int links = 0; links < LINK_LIMIT; links++) {
        ssize_t size = readlink(path, target, sizeof target - 1);
        if (size < 0)
            return path;
        target[size] = '\0';
        char *directory = path_directory(path), *real_directory = realpath(directory, NULL);
        bool is_descriptor = real_directory && text_starts(real_directory, "/proc/");
        free(path);
        path = target[0] == '/' ? mem_strdup(target) : mem_printf("%s/%s", directory, target);
        free(real_directory);
        free(directory);
        if (is_descriptor)
            break;
    }
    free(path);
    return NULL;
}

static char *temporary_name(const char *target, unsigned attempt)
{
    char *directory = path_directory(target);
    char *name = mem_printf("%s/.perfconv-%ld-%u", directory, (long)getpid(), attempt);
    free(directory);
    return name;
}

/* Gives the open file a temporary name beside its target, or creates it under one. */
static bool take_temporary_name(struct output *output)
{
    char *self = mem_printf("/proc/self/fd/%d", output->fd);
    bool is_open = output->fd >= 0, named = false;
    errno = EEXIST;
    for (unsigned attempt = 0; !named && errno == EEXIST; attempt++) {
        char *name = temporary_name(output->target, attempt);
        output->outer_temporary = interrupt_unlink_on_exit(name);
        if (is_open)
            named = linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
        else
            named = (output->fd = file_open(name, O_WRONLY | O_CREAT | O_EXCL)) >= 0;
        if (named) {
            output->temporary = name;
        } else {
            interrupt_unlink_on_exit(output->outer_temporary);
            free(name);
        }
    }
    free(self);
    return named;
}

static bool open_replacement(struct output *output, const struct stat *old)
{
    /* A file without a name leaves nothing behind, even if the program is killed. */
    char *directory = path_directory(output->target);
    if (access("/proc/self/fd", F_OK) == 0)
        output->fd = file_open(directory, O_WRONLY | O_TMPFILE);
    free(directory);
    if (output->fd < 0 && !take_temporary_name(output))
        return false;
    if (old)
        fchmod(output->fd, old->st_mode & ACCESSPERMS);
    return true;
}

struct error *output_open(struct output *output, const char *path, bool in_place)
{
    *output = (struct output){.name = "standard output", .fd = STDOUT_FILENO, .tail.start = -1};
    if (!path || text_equal(path, "-"))
        return NULL;
    output->name = path;
    output->fd = -1;

    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    if (exists && access(path, W_OK) != 0)
        return error_from_errno(path, "write it", errno);
    if (!exists || (S_ISREG(status.st_mode) && !in_place))
        output->target = follow_links(path);
    if (output->target && open_replacement(output, exists ? &status : NULL))
        return NULL;
    if (output->target && !exists)
        return error_from_errno(path, "write it", errno);

    /*
     * A file can be writable in a directory that is not. A file that the shell opened is appended
     * to.
     */
    output->empties = output->target || in_place;
    free(output->target);
    output->target = NULL;
    output->fd =
        file_open(path, O_WRONLY | (output->empties || !S_ISREG(status.st_mode) ? 0 : O_APPEND));
    return output->fd < 0 ? error_from_errno(path, "write it", errno) : NULL;
}

struct error *output_check_chosen_path(const char *path, mode_t type)
{
    struct stat status;
    if (lstat(path, &status) != 0 || (status.st_mode & S_IFMT) == type)
        return NULL;
    return error_create(ERROR_SYSTEM, path,
                        "this path is %s, and perfconv writes through such a path only if you name "
                        "it with -o; remove it, or write elsewhere",
                        S_ISLNK(status.st_mode) ? "a symbolic link"
                        : type == S_IFDIR       ? "not a directory"
                                                : "not a regular file");
}

bool output_is_stored(const struct output *output)
{
    struct stat status;
    return fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode);
}

struct out *output_begin(struct output *output)
{
    if (output->fd < 0)
        return &output->out;
    out_init_file(&output->out, output->fd);
    struct stat status;
    if (!output->target && fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode)) {
        output->tail = (struct file_tail){.writer = &output->out,
                                          .start = output->empties ? 0 : status.st_size};
        output->outer_tail = interrupt_truncate_on_exit(&output->tail);
        if (output->empties && ftruncate(output->fd, 0) != 0)
            output->out.failure = errno;
    }
    return &output->out;
}

static int publish(struct output *output)
{
    if (!output->temporary && !take_temporary_name(output))
        return errno;
    /* Some file systems report a full disk only now. */
    int closed = close(output->fd);
    output->fd = -1;
    return closed == 0 && rename(output->temporary, output->target) == 0 ? 0 : errno;
}

struct error *output_close(struct output *output, struct error *error)
{
    int failure = error ? 0 : out_flush(&output->out);
    if (!error && !failure && output->target)
        failure = publish(output);
    if (failure)
        error = error_from_errno(output->name, "write it", failure);

    if (error && output->temporary)
        unlink(output->temporary);
    if (error && output->tail.start >= 0)
        file_cut_tail(&output->tail);
    if (output->tail.start >= 0)
        interrupt_truncate_on_exit(output->outer_tail);
    if (output->fd >= 0 && output->fd != STDOUT_FILENO)
        close(output->fd);
    out_deinit(&output->out);
    free(output->target);
    if (output->temporary)
        interrupt_unlink_on_exit(output->outer_temporary);
    free(output->temporary);
    return error;
}
