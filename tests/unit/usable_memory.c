#include "load/usable_memory.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>

static void put(const char *root, const char *name, const char *text)
{
    char *path = path_join(root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

TEST(the_least_limit_of_a_cgroup_and_its_ancestors_holds)
{
    char root[] = "/tmp/cgroups-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(cgroup_memory_limit(root), UINT64_MAX);

    put(root, "proc/self/cgroup", "0::/jobs/a:b\n");
    put(root, "sys/fs/cgroup/jobs/a:b/memory.max", "max\n");
    put(root, "sys/fs/cgroup/jobs/other/memory.max", "1000\n");
    assert_int_equal(cgroup_memory_limit(root), UINT64_MAX);
    put(root, "sys/fs/cgroup/jobs/memory.max", "8589934592\n");
    assert_int_equal(cgroup_memory_limit(root), 8589934592);
    put(root, "sys/fs/cgroup/jobs/a:b/memory.high", "5000\n");
    assert_int_equal(cgroup_memory_limit(root), 5000);

    /* With v1, Docker shows the host's path, but mounts only the container's own cgroup. */
    put(root, "proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/docker/1f\nnonsense\n0::/\n");
    put(root, "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    assert_int_equal(cgroup_memory_limit(root), 7000);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

GROUP(usable_memory, cmocka_unit_test(the_least_limit_of_a_cgroup_and_its_ancestors_holds))
