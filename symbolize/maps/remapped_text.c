#include "symbolize/maps/remapped_text.h"

#include "base/text.h"
#include "symbolize/object.h"

static const struct mapping *mapping_at(const struct tasks *tasks, const struct process *process,
                                        u64 runtime_addr)
{
    return address_space_find(&tasks->spaces, process_space_id(process), runtime_addr);
}

static bool is_of_kind(const struct mapping *mapping, enum object_kind kind)
{
    return mapping && ((const struct object *)mapping->owner)->kind == kind;
}

/* The heap and the stack are anonymous too, but no program moves its code there. */
static bool can_hold_text(const char *path)
{
    return !text_starts(path, "[heap") && !text_starts(path, "[stack");
}

struct mapping remapped_text_find(const struct tasks *tasks, const struct process *process,
                                  struct record_time when, u64 start, u64 size, const char *path)
{
    u64 end = add_saturating(start, size);
    const struct mapping *file = mapping_at(tasks, process, start);
    bool is_text = is_of_kind(file, OBJECT_FILE) && end <= file->end;
    /* Synthesized records, whose time is 0, show only the rest of the file's code, just below. */
    if (!file && !when.time && fills_huge_pages(start, end)) {
        file = mapping_at(tasks, process, start - 1);
        is_text = is_of_kind(file, OBJECT_FILE);
    }
    if (!is_text || !can_hold_text(path))
        return (struct mapping){0};
    return (struct mapping){
        .start = start,
        .end = end,
        .file_offset = file->file_offset + (start - file->start),
        .owner = file->owner,
    };
}

const struct mapping *remapped_text_below(const struct tasks *tasks, const struct process *process,
                                          struct record_time when, const struct mapping *file)
{
    const struct mapping *below = when.time ? NULL : mapping_at(tasks, process, file->start - 1);
    /* A loader reserves room for the whole file, so nothing else can lie where its start would. */
    bool is_within_file = is_of_kind(below, OBJECT_JIT) && below->end == file->start &&
                          below->end - below->start <= file->file_offset;
    return is_within_file && can_hold_text(((const struct object *)below->owner)->path) ? below
                                                                                        : NULL;
}
