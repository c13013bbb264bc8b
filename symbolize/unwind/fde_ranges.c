#include "symbolize/unwind/fde_ranges.h"

#include "base/containers/radix_sort.h"
#include "base/cursor.h"

/*
 * Every entry of .eh_frame that is not a CIE is an FDE, and begins with the pc-relative address of
 * its function and then its size.
 */
static void list_fdes(struct object *object)
{
    const struct elf_file *file = object->files.code;
    GElf_Shdr header = {0};
    struct span section = elf_section_bytes(elf_find_section(file->elf, ".eh_frame", &header));
    vec_push(&object->unwind.fdes, {0});
    for (struct cursor rest = cursor_over(section, elf_file_swaps(file)); rest.left;) {
        struct cursor entry = cursor_split(&rest, cursor_u32(&rest));
        bool is_fde = cursor_u32(&entry);
        u64 field_vaddr = header.sh_addr + (entry.at - section.bytes);
        u64 start = field_vaddr + (u64)(i64)(i32)cursor_u32(&entry);
        u32 size = cursor_u32(&entry);
        if (is_fde && size && !entry.overrun)
            vec_push(&object->unwind.fdes, {start, add_saturating(start, size)});
    }
    vec_sort_by_leading_u64(&object->unwind.fdes);
}

struct fde_range object_fde_range(struct object *object, u64 elf_vaddr)
{
    if (!object->has_fdes) {
        pthread_mutex_lock(&object->lock);
        if (!object->has_fdes)
            list_fdes(object);
        object->has_fdes = true;
        pthread_mutex_unlock(&object->lock);
    }
    size_t before = vec_count_up_to(&object->unwind.fdes, elf_vaddr);
    const struct fde *fde = &object->unwind.fdes.items[before - 1];
    u64 next = before < object->unwind.fdes.count ? fde[1].start : UINT64_MAX;
    bool is_covered = elf_vaddr < fde->end;
    return (struct fde_range){fde->start, is_covered ? MIN(fde->end, next) : next, is_covered};
}
