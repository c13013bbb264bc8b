/*
 * For LD_PRELOAD. Runs the shell command in $THEN just after the program has mapped or read the
 * file $WATCHED for the Nth time, where N is $NTH. With N as 0, it does so every time.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long count;

static void notice(int fd)
{
    const char *path = fd < 0 ? NULL : getenv("WATCHED");
    struct stat used, watched;
    if (!path || fstat(fd, &used) != 0 || stat(path, &watched) != 0 ||
        used.st_ino != watched.st_ino || used.st_dev != watched.st_dev)
        return;
    const char *nth = getenv("NTH"), *command = getenv("THEN");
    long wanted = nth ? strtol(nth, NULL, 10) : 1;
    unsetenv("LD_PRELOAD");
    if ((++count == wanted || !wanted) && system(command) != 0) /* NOLINT(cert-env33-c) */
        abort();
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    typeof(mmap) *real = dlsym(RTLD_NEXT, "mmap");
    void *mapped = real(address, size, protection, flags, fd, offset);
    notice(fd);
    return mapped;
}

ssize_t pread64(int fd, void *into, size_t size, off64_t offset)
{
    typeof(pread64) *real = dlsym(RTLD_NEXT, "pread64");
    ssize_t got = real(fd, into, size, offset);
    if (got > 8192) /* so not the first look at a file's format */
        notice(fd);
    return got;
}
