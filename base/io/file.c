#include "base/io/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666

void file_check_descriptors(const char *path, int failure)
{
    if (failure == EMFILE || failure == ENFILE)
        out_of_descriptors(path, failure);
}

void file_check_descriptors_are_left(const char *path)
{
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd < 0)
        file_check_descriptors(path, errno);
    else
        close(fd);
}

int file_open(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, NEW_FILE_MODE);
    if (fd < 0)
        file_check_descriptors(path, errno);
    return fd;
}

int file_open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0)
        return -1;
    if (S_ISREG(status->st_mode)) {
        /* The path may have changed since, so do not block, and look again. */
        int fd = file_open(path, O_RDONLY | O_NONBLOCK);
        if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
            return fd;
        close(fd);
    }
    errno = EINVAL;
    return -1;
}

int file_read_rest(int fd, struct out *into, size_t limit)
{
    int failure = 0;
    for (;;) {
        size_t wanted = 64 * KIB;
        size_t got = file_read(fd, out_room(into, wanted), wanted, &failure);
        into->size += got;
        if (into->size > limit)
            return EFBIG;
        if (got < wanted)
            return failure;
    }
}

int file_read_whole(const char *path, struct out *into, size_t limit)
{
    struct stat status;
    int fd = file_open_regular(path, &status);
    if (fd < 0)
        return errno;
    int failure = (u64)status.st_size > limit ? EFBIG : file_read_rest(fd, into, limit);
    close(fd);
    return failure;
}

int file_read_given(const char *path, struct out *into, size_t limit)
{
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return errno;
    int failure = file_read_rest(fd, into, limit);
    close(fd);
    return failure;
}

#define CURRENT_OFFSET UINT64_MAX

size_t file_read_at(int fd, void *into, size_t size, u64 offset, int *failure)
{
    size_t done = 0;
    while (done < size) {
        u8 *at = (u8 *)into + done;
        ssize_t got = offset == CURRENT_OFFSET ? read(fd, at, size - done)
                                               : pread(fd, at, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            *failure = errno;
        if (got <= 0)
            break;
        done += got;
    }
    return done;
}

size_t file_read(int fd, void *into, size_t size, int *failure)
{
    return file_read_at(fd, into, size, CURRENT_OFFSET, failure);
}

void file_cut_tail(const struct file_tail *tail)
{
    int fd = tail->writer->fd;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size >= tail->start &&
        (u64)(status.st_size - tail->start) <= tail->writer->sent &&
        ftruncate(fd, tail->start) == 0)
        lseek(fd, tail->start, SEEK_SET);
}

/* st_blocks does not prove that there are holes, since a file system may compress or miscount. */
u64 file_stored_size(int fd, const struct stat *status)
{
    if (status->st_blocks >= status->st_size / S_BLKSIZE)
        return status->st_size;
    u64 stored = 0;
    off_t position = lseek(fd, 0, SEEK_CUR), start, end = 0;
    while ((start = lseek(fd, end, SEEK_DATA)) >= 0 && (end = lseek(fd, start, SEEK_HOLE)) > start)
        stored += end - start;
    bool is_known = start < 0 && errno == ENXIO;
    lseek(fd, position, SEEK_SET);
    return is_known ? stored : (u64)status->st_size;
}

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

struct error *file_create_temporary(int *fd)
{
    char *path = mem_printf("%s/perfconv-XXXXXX", temporary_directory());
    *fd = mkostemp(path, O_CLOEXEC);
    struct error *error = *fd < 0 ? file_temporary_error(errno) : NULL;
    if (*fd >= 0)
        unlink(path);
    free(path);
    return error;
}

struct error *file_temporary_error(int failure)
{
    file_check_descriptors(temporary_directory(), failure);
    return error_create(ERROR_SYSTEM, temporary_directory(),
                        "cannot write a temporary copy of the input here: %s; set TMPDIR to a "
                        "directory with free space",
                        strerror(failure));
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return mem_strdup(".");
    return mem_printf("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_join(const char *directory, const char *name)
{
    bool has_slash = *directory && !*path_base(directory);
    return mem_printf("%s%s%s", directory, has_slash ? "" : "/", name);
}

bool path_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}
