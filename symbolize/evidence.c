#include "symbolize/evidence.h"

#include "base/file.h"
#include "base/text.h"
#include "symbolize/symbolizer.h"

#include <sys/sysmacros.h>

static bool is_same_device(const struct object *object, const struct stat *status)
{
    return symbolizer_may_be_on_recorded_host(object->symbolizer) &&
           major(status->st_dev) == object->identity.device_major &&
           minor(status->st_dev) == object->identity.device_minor;
}

bool evidence_is_same_inode(const struct object *object, const struct elf_file *file)
{
    /* File systems give a freed number to the very next file, with a new generation. */
    u64 generation = object->identity.generation;
    return object->identity.inode && file->status.st_ino == object->identity.inode &&
           (!generation || !file->generation || file->generation == generation);
}

struct extent {
    u64 start, end;
};

/* The pages of the file that hold code. */
static struct extent code_pages(const struct elf_file *file, u64 page)
{
    struct extent pages = {UINT64_MAX, 0};
    vec_foreach (segment, &file->segments) {
        if (segment->executable) {
            pages.start = MIN(pages.start, round_down(segment->file_offset, page));
            pages.end = MAX(pages.end, round_up(segment->file_offset + segment->file_size, page));
        }
    }
    return pages;
}

/* A loader first maps the whole image as its first segment wants it, then the others over that. */
static u64 image_size(const struct elf_file *file, u64 page)
{
    const struct elf_segment *last = vec_last(&file->segments);
    return round_up(last->elf_vaddr + last->memory_size, page) -
           round_down(file->segments.items->elf_vaddr, page);
}

bool evidence_fits_mappings(const struct object *object, const struct elf_file *file)
{
    if (!file->has_code || !file->segments.count)
        return false;
    u64 start = object->first_offset, end = object->end_offset;
    struct extent code = code_pages(file, SMALLEST_PAGE);
    if (!object->identity.inode) /* not the kernel's own account, so perhaps not an exact one */
        return start < code.end && code.start < end;

    for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
        code = code_pages(file, page);
        /* An old 32-bit program runs with every readable page executable. */
        bool all_executable =
            file->header.e_ident[EI_CLASS] == ELFCLASS32 && !start && end >= code.end;
        if ((start == code.start && end == code.end) || (!start && end == image_size(file, page)) ||
            all_executable)
            return true;
    }
    return false;
}

/* No earlier than when the object was first mapped; 0 if there is no telling. */
static u64 mapped_by(const struct object *object)
{
    const struct origin *origin = &object->symbolizer->origin;
    return origin->wall_offset && object->mapped_at ? origin->wall_offset + object->mapped_at
                                                    : origin->ended;
}

bool evidence_was_replaced_while_recording(const struct object *object)
{
    struct stat status;
    if (object->superseded)
        return true;
    return object->identity.inode && stat(object->path, &status) == 0 &&
           is_same_device(object, &status) && file_time(status.st_mtim) > mapped_by(object) &&
           file_time(status.st_mtim) <= object->symbolizer->origin.ended;
}

bool evidence_is_at_recorded_path(const struct object *object, const struct elf_file *file)
{
    struct stat status;
    return stat(object->path, &status) == 0 && status.st_dev == file->status.st_dev &&
           status.st_ino == file->status.st_ino;
}

/* Two builds of one library often have code of the same number of pages. */
static bool is_of_another_system(const struct object *object)
{
    static const char *const system_paths[] = {"/usr/lib",   "/lib",  "/usr/bin/",
                                               "/usr/sbin/", "/bin/", "/sbin/"};
    const struct symbolizer *symbolizer = object->symbolizer;
    const char *release = symbolizer->origin.os_release;
    bool is_system_file = false;
    for (size_t i = 0; i < ARRAY_SIZE(system_paths); i++)
        is_system_file |= text_starts(object->path, system_paths[i]);
    return is_system_file && !symbolizer_may_be_on_recorded_host(symbolizer) && release &&
           !text_equal(release, symbolizer->host.release);
}

enum likeness evidence_judge(const struct object *object, const struct elf_file *file)
{
    bool is_dated = object->symbolizer->origin.ended;
    bool newer = is_dated && file_time(file->status.st_mtim) > mapped_by(object);

    if (evidence_is_same_inode(object, file) &&
        symbolizer_may_be_on_recorded_host(object->symbolizer)) {
        /* A program can move part of its code to huge pages, so a misfit proves nothing here. */
        bool overwritten = is_dated ? newer : !evidence_fits_mappings(object, file);
        return overwritten ? LIKENESS_CHANGED : LIKENESS_ACCEPTED;
    }
    if (!evidence_fits_mappings(object, file))
        return LIKENESS_CHANGED;
    if (object->identity.inode && is_of_another_system(object))
        return LIKENESS_FOREIGN;
    /* On another machine every file is a copy, and its inode and time say nothing. */
    if (!object->identity.inode || !is_same_device(object, &file->status))
        return LIKENESS_ACCEPTED;
    return newer || !is_dated || object->superseded ? LIKENESS_CHANGED : LIKENESS_COPY;
}
