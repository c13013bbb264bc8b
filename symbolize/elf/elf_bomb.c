#include "symbolize/elf/elf_bomb.h"

#include "base/cursor.h"
#include "base/io/decompress.h"
#include "base/text.h"

#define GNU_MAGIC "ZLIB"

/* gelf_getchdr() would copy the whole of a section that is not aligned. */
static u64 inflated_size(const struct elf_file *file, Elf_Scn *section)
{
    struct cursor start = cursor_over(elf_section_bytes(section), elf_file_swaps(file));
    bool is_wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
    cursor_skip(&start, is_wide ? offsetof(Elf64_Chdr, ch_size) : offsetof(Elf32_Chdr, ch_size));
    return is_wide ? cursor_u64(&start) : cursor_u32(&start);
}

static u64 size_by_header(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
    if (header->sh_flags & SHF_COMPRESSED)
        return inflated_size(file, section);
    /* A program's own data is never read, and may well be a great many zeros. */
    bool is_data = header->sh_type == SHT_PROGBITS && (header->sh_flags & SHF_ALLOC);
    bool is_there = header->sh_type != SHT_NOBITS && header->sh_size <= file->bytes.size;
    return is_there && !is_data ? header->sh_size : 0;
}

/* The older way to compress a section, as in ".zdebug_info". */
static u64 size_by_name(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
    if (!strstr(elf_section_name(file->elf, header), ".z"))
        return 0;
    struct cursor start = cursor_over(elf_section_bytes(section), !HOST_IS_BIG_ENDIAN);
    struct span magic = cursor_bytes(&start, strlen(GNU_MAGIC));
    return span_starts(magic, GNU_MAGIC, strlen(GNU_MAGIC)) ? cursor_u64(&start) : 0;
}

static u64 sum_of_sections(const struct elf_file *file,
                           u64 (*size_of)(const struct elf_file *, Elf_Scn *, const GElf_Shdr *))
{
    u64 sum = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header))
            sum = add_saturating(sum, size_of(file, section, &header));
    }
    return sum;
}

/* Names are looked at second, since their own section may be compressed. */
bool elf_file_is_bomb(const struct elf_file *file)
{
    return is_too_much_to_hold(sum_of_sections(file, size_by_header), file->stored_size) ||
           is_too_much_to_hold(sum_of_sections(file, size_by_name), file->stored_size);
}
