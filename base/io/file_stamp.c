#include "base/io/file_stamp.h"

#include "base/io/file.h"

#include <time.h>

/* Of the file systems that keep no fractions of a second, FAT is the coarsest. */
#define COARSEST_TICK (2 * NS_PER_SECOND)

struct file_stamp file_stamp_of(const struct stat *status)
{
    return (struct file_stamp){status->st_dev, status->st_ino, status->st_size,
                               file_time(status->st_mtim), file_time(status->st_ctim)};
}

struct file_stamp file_stamp_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? file_stamp_of(&status) : (struct file_stamp){0};
}

bool file_stamp_equal(const struct file_stamp *a, const struct file_stamp *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

u64 file_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return file_time(now);
}

bool file_stamp_vouches_from(const struct file_stamp *stamp, u64 time)
{
    return stamp->changed + (stamp->changed % NS_PER_SECOND ? 0 : COARSEST_TICK) < time;
}
