#include "symbolize/locate/inode_check.h"

#include "base/io/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* overlayfs can put the number of a layer in the bits above these. */
#define INODE_NUMBER_MASK (BIT(48) - 1)

/* How far the clock of the samples may lag behind the one that origin.boot_offset was read from. */
#define BOOT_CLOCK_SLACK NS_PER_SECOND
#define BOOT_CLOCK_DRIFT_DIVISOR 10000

/*
 * On overlayfs and btrfs, stat() gives other device and inode numbers than the kernel reports for a
 * mapping of the same file. We have the file mapped, so /proc/self/maps has the kernel's numbers.
 */
static bool find_in_own_mappings(const struct elf_file *file, struct file_identity *identity)
{
    struct out maps = {0};
    file_read_whole("/proc/self/maps", &maps, 64 * MIB);
    char *start = mem_printf("\n%08" PRIxPTR "-", (uintptr_t)file->bytes.bytes);
    const char *line = strstr(out_string(&maps), start);
    bool found = false;
    if (line) {
        /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
        found = sscanf(line, "%*s %*s %*s %" SCNx32 ":%" SCNx32 " %" SCNu64,
                       &identity->device_major, &identity->device_minor, &identity->inode) == 3;
    }
    free(start);
    out_deinit(&maps);
    return found;
}

struct matches {
    bool device, number;
};

static struct matches compare_numbers(const struct file_identity *a, const struct file_identity *b)
{
    return (struct matches){
        .device = a->device_major == b->device_major && a->device_minor == b->device_minor,
        .number = !((a->inode ^ b->inode) & INODE_NUMBER_MASK),
    };
}

static struct matches match_numbers(const struct object *object, const struct elf_file *file)
{
    struct file_identity own = {
        .device_major = major(file->status.st_dev),
        .device_minor = minor(file->status.st_dev),
        .inode = file->status.st_ino,
    };
    struct matches matches = compare_numbers(&own, &object->identity);
    bool is_virtual_device = !own.device_major;
    if (!matches.device && is_virtual_device && find_in_own_mappings(file, &own)) {
        struct matches as_mapped = compare_numbers(&own, &object->identity);
        matches = (struct matches){.device = as_mapped.device,
                                   .number = matches.number || as_mapped.number};
    }
    return matches;
}

static bool is_on_tmpfs(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && status.f_type == TMPFS_MAGIC;
}

/*
 * A device can get another number each time it is mounted, so the device need not match, except on
 * tmpfs, where every mount counts its inodes from 1. File systems give a freed inode number to the
 * very next file, with a new generation.
 */
static bool is_same_inode(const struct object *object, const struct elf_file *file,
                          struct matches matches)
{
    u64 generation = object->identity.generation;
    if (generation && file->generation)
        return matches.number && generation == file->generation;
    return matches.number && env_may_be_recorded_host(object->env) &&
           (matches.device || !is_on_tmpfs(file->path));
}

/* Many machines share a host name such as "localhost". */
static bool may_be_recorded_machine(const struct symbol_env *env)
{
    const char *release = env->origin->os_release;
    return env_may_be_recorded_host(env) && (!release || text_equal(release, env->host.release));
}

/* Returns a date no earlier than the object's first mapping, or 0 if the recording has no dates. */
static u64 latest_mapping_date(const struct object *object)
{
    const struct recording_host *origin = object->env->origin;
    return origin->wall_offset && object->mapped.first_time
               ? origin->wall_offset + object->mapped.first_time
               : origin->ended;
}

/* The same, assuming that it was recorded in the current boot. 0 if the recording has no times. */
static u64 mapping_date_if_same_boot(const struct object *object)
{
    const struct recording_host *origin = object->env->origin;
    u64 time = object->mapped.first_time ? object->mapped.first_time : origin->last_time;
    return time ? add_saturating(origin->boot_offset, time) : 0;
}

static enum inode_result check_dates(const struct object *object, const struct elf_file *file)
{
    const struct recording_host *origin = object->env->origin;
    u64 written = file_time(file->status.st_mtim), guess = mapping_date_if_same_boot(object);
    if (origin->ended && written > latest_mapping_date(object))
        return INODE_REWRITTEN;
    if (written < origin->began)
        return file_time(file->status.st_ctim) < origin->began ? INODE_UNTOUCHED : INODE_OLD;
    if (origin->wall_offset || written <= guess)
        return INODE_UNWRITTEN;
    u64 slack = BOOT_CLOCK_SLACK + origin->last_time / BOOT_CLOCK_DRIFT_DIVISOR;
    return guess && written - guess > slack ? INODE_MAYBE_REWRITTEN : INODE_UNDATED;
}

/*
 * When the file got its present contents. Installers and `cp -p` set the mtime back, but they
 * cannot set back the birth time.
 */
static u64 arrival_date(const struct elf_file *file)
{
    struct statx status;
    bool has_birth = statx(AT_FDCWD, file->path, 0, STATX_BTIME, &status) == 0 &&
                     (status.stx_mask & STATX_BTIME);
    u64 born = has_birth ? status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec : 0;
    return MAX(born, file_time(file->status.st_mtim));
}

static bool is_at_recorded_path(const struct object *object, const struct elf_file *file)
{
    struct stat status;
    char *path = object_undeleted_path(object);
    bool is_same = stat(path, &status) == 0 && status.st_dev == file->status.st_dev &&
                   status.st_ino == file->status.st_ino;
    free(path);
    return is_same;
}

struct inode_check inode_check(const struct object *object, const struct elf_file *file)
{
    const struct symbol_env *env = object->env;
    struct inode_check check = {.is_at_recorded_path = is_at_recorded_path(object, file)};
    if (!object->identity.inode)
        return check;

    const struct recording_host *origin = env->origin;
    u64 arrived = arrival_date(file);
    u64 ended = origin->wall_offset ? origin->ended : origin->boot_offset + origin->last_time;
    check.predates_end = arrived <= (origin->ended ? MIN(ended, origin->ended) : ended);

    struct matches matches = match_numbers(object, file);
    bool is_recorded_device = matches.device && env_may_be_recorded_host(env);
    u64 mapped =
        origin->wall_offset ? latest_mapping_date(object) : mapping_date_if_same_boot(object);
    if (is_same_inode(object, file, matches))
        check.result = check_dates(object, file);
    else if (!check.is_at_recorded_path || !(is_recorded_device || may_be_recorded_machine(env)))
        check.result = INODE_UNRELATED;
    else if (arrived <= mapped && check.predates_end && !object_was_deleted(object))
        check.result = INODE_OTHER_NAMESPACE;
    else
        check.result = is_recorded_device ? INODE_REPLACED : INODE_MAYBE_REPLACED;
    return check;
}
