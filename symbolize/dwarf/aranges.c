#include "symbolize/dwarf/aranges.h"

#include <dwarf.h>

#define ARANGES_VERSION 2

arange_lists aranges_read(struct cursor section)
{
    arange_lists lists = {0};
    while (section.left) {
        const u8 *start = section.at;
        u32 length = cursor_u32(&section);
        bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
        struct cursor set = cursor_split(&section, is_64_bit ? cursor_u64(&section) : length);
        u16 version = cursor_u16(&set);
        u64 unit_offset = is_64_bit ? cursor_u64(&set) : cursor_u32(&set);
        u8 address_size = cursor_u8(&set), segment_size = cursor_u8(&set);
        if (version != ARANGES_VERSION || segment_size ||
            (address_size != sizeof(u32) && address_size != sizeof(u64)))
            continue;
        size_t header_size = set.at - start, entry_size = 2 * (size_t)address_size;
        cursor_skip(&set, round_up(header_size, entry_size) - header_size);

        /* A unit with two lists gets neither. */
        size_t known = lists.count;
        struct arange_list *list = table_entry(&lists, &unit_offset);
        list->address_size = address_size;
        list->entries =
            lists.count > known && set.left % entry_size == 0 ? set : (struct cursor){0};
    }
    return lists;
}

static u64 read_address(struct arange_list *list)
{
    return list->address_size == sizeof(u64) ? cursor_u64(&list->entries)
                                             : cursor_u32(&list->entries);
}

/* Two zeros end a list, but they are also what a linker can leave of discarded code. */
bool aranges_next(struct arange_list *list, u64 *start, u64 *end)
{
    while (list->entries.left) {
        *start = read_address(list);
        *end = *start + read_address(list);
        if (*end != *start)
            return true;
    }
    return false;
}
