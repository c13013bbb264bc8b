#include "load/usable_memory.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"

#define FILE_LIMIT (64 * KIB)

/* Where a kind of limit is found. In /proc/self/cgroup, the line for v2 has no controller. */
static const struct limit_file {
    const char *controller, *mount_point, *name;
} limit_files[] = {
    {"", "sys/fs/cgroup", "memory.max"},
    {"", "sys/fs/cgroup", "memory.high"},
    {"memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

/* A file that says "max", or is missing, sets no limit. */
static u64 read_limit(const char *path)
{
    struct out text = {0};
    char *end = NULL;
    u64 limit =
        file_read_whole(path, &text, FILE_LIMIT) ? 0 : strtoull(out_string(&text), &end, 10);
    bool is_number = end && end != text.bytes;
    out_deinit(&text);
    return is_number ? limit : UINT64_MAX;
}

/* A container may see only its own cgroup, at the mount point. The walk up ends there too. */
static u64 least_limit(const char *root, const struct limit_file *file, const char *cgroup)
{
    u64 least = UINT64_MAX;
    for (int length = (int)strlen(cgroup); length >= 0; length--) {
        if (cgroup[length] && cgroup[length] != '/')
            continue;
        char *path =
            mem_printf("%s/%s%.*s/%s", root, file->mount_point, length, cgroup, file->name);
        u64 limit = read_limit(path);
        least = MIN(least, limit);
        free(path);
    }
    return least;
}

/* A line is "ID:CONTROLLER,CONTROLLER:PATH". It is cut up in place. */
static u64 limit_of_line(const char *root, char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    u64 least = UINT64_MAX;
    for (const char *controller; line && (controller = strsep(&controllers, ","));) {
        for (size_t i = 0; i < ARRAY_SIZE(limit_files); i++) {
            u64 limit = text_equal(controller, limit_files[i].controller)
                            ? least_limit(root, &limit_files[i], line)
                            : UINT64_MAX;
            least = MIN(least, limit);
        }
    }
    return least;
}

u64 cgroup_memory_limit(const char *root)
{
    struct out text = {0};
    char *path = path_join(root, "proc/self/cgroup");
    u64 least = UINT64_MAX;
    if (!file_read_whole(path, &text, FILE_LIMIT)) {
        out_string(&text);
        for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
            u64 limit = limit_of_line(root, line);
            least = MIN(least, limit);
        }
    }
    free(path);
    out_deinit(&text);
    return least;
}

u64 usable_memory_size(void)
{
    u64 limit = cgroup_memory_limit("/");
    return MIN(mem_physical_size(), limit);
}
