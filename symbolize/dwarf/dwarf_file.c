#include "symbolize/dwarf/dwarf_file.h"

#include "base/io/decompress.h"
#include "base/io/file.h"
#include "base/text.h"

#include <unistd.h>

#define COMPRESSED_BY_ZSTD 2

/* `name` is what follows ".debug_". */
static bool is_needed(const char *name, enum dwarf_purpose purpose)
{
    static const char *const for_inlines[] = {
        "info", "abbrev", "str",      "str_offsets", "line_str",
        "addr", "ranges", "rnglists", "types",       "aranges",
    };
    if (purpose == DWARF_FOR_FRAMES)
        return text_equal(name, "frame");
    for (size_t i = 0; i < ARRAY_SIZE(for_inlines); i++) {
        if (text_equal(name, for_inlines[i]))
            return true;
    }
    return purpose == DWARF_FOR_LINES && text_equal(name, "line");
}

static void substitute(Elf_Data *data, const struct out *bytes)
{
    if (data) {
        data->d_buf = bytes->bytes;
        data->d_size = bytes->size;
        data->d_type = ELF_T_BYTE;
    }
}

static bool inflate_section(struct dwarf_file *file, Elf_Scn *section, GElf_Shdr *header,
                            const GElf_Chdr *compression)
{
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    struct span packed = elf_section_bytes(section);
    if (packed.size < skipped)
        return false;
    vec_push(&file->inflated, {0});
    struct out *bytes = vec_last(&file->inflated);
    packed = (struct span){packed.bytes + skipped, packed.size - skipped};
    size_t size = MIN(compression->ch_size, ELF_EXPANSION_LIMIT);
    if (!(compression->ch_type == COMPRESSED_BY_ZSTD
              ? decompress_all(CODEC_ZSTD, packed, bytes, size)
              : decompress_zlib(packed, bytes, size)))
        return false;

    substitute(elf_getdata(section, NULL), bytes);
    substitute(elf_rawdata(section, NULL), bytes);
    header->sh_flags &= ~(u64)SHF_COMPRESSED;
    header->sh_size = bytes->size;
    return gelf_update_shdr(section, header);
}

static bool prepare_section(struct dwarf_file *file, Elf_Scn *section, enum dwarf_purpose purpose)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
        return true;
    const char *name = elf_section_name(file->elf, &header);
    if (!text_starts(name, ".debug_"))
        return true;
    if (!is_needed(name + strlen(".debug_"), purpose)) {
        header.sh_type = SHT_NOBITS;
        return gelf_update_shdr(section, &header);
    }
    if (!gelf_getchdr(section, &compression))
        return false;
    file->inflated_size = add_saturating(file->inflated_size, compression.ch_size);
    return inflate_section(file, section, &header, &compression);
}

bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *source,
                     enum dwarf_purpose purpose)
{
    *file = (struct dwarf_file){0};
    if (source->image.bytes) {
        file->dwarf = dwarf_begin_elf(source->elf, DWARF_C_READ, NULL);
        return file->dwarf;
    }
    struct stat status;
    int fd = file_open_regular(source->path, &status);
    if (fd < 0)
        return false;
    if (status.st_ino == source->status.st_ino && status.st_size == source->status.st_size)
        file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

    bool sound = file->elf;
    for (Elf_Scn *section = NULL; sound && (section = elf_nextscn(file->elf, section));)
        sound = prepare_section(file, section, purpose);
    if (sound) /* from the descriptor, libdw learns in which directory to look for .dwo files */
        file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (file->elf)
        elf_cntl(file->elf, ELF_C_FDDONE);
    file->cannot_map = file->elf && !elf_rawfile(file->elf, NULL);
    close(fd);
    return file->dwarf;
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    vec_foreach (bytes, &file->inflated)
        out_deinit(bytes);
    vec_deinit(&file->inflated);
    *file = (struct dwarf_file){0};
}

Elf_Data *dwarf_section_data(Dwarf *dwarf, const char *name)
{
    static const char *const prefixes[] = {".debug_", ".zdebug_"};
    Elf *elf = dwarf_getelf(dwarf);
    Elf_Scn *section = NULL;
    for (size_t i = 0; elf && !section && i < ARRAY_SIZE(prefixes); i++) {
        GElf_Shdr header;
        char *whole = mem_printf("%s%s", prefixes[i], name);
        section = elf_find_section(elf, whole, &header);
        free(whole);
    }
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? data : NULL;
}

struct cursor dwarf_section_cursor(Dwarf *dwarf, const char *name)
{
    const Elf_Data *data = dwarf_section_data(dwarf, name);
    if (!data)
        return cursor_over((struct span){0}, false);
    bool is_big_endian = elf_getident(dwarf_getelf(dwarf), NULL)[EI_DATA] == ELFDATA2MSB;
    return cursor_over((struct span){data->d_buf, data->d_size},
                       is_big_endian != HOST_IS_BIG_ENDIAN);
}
