#include "symbolize/elf/elf_file.h"

#include "base/budget.h"
#include "base/cursor.h"
#include "base/io/decompress.h"
#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zlib.h>

#define ZDEBUG_MAGIC "ZLIB"

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size &&
            text_equal(elf_section_name(elf, header), name))
            return section;
    }
    return NULL;
}

struct span elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size}
                               : (struct span){(const u8 *)"", 0};
}

bool elf_file_swaps(const struct elf_file *file)
{
    return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

/* The bytes that reading a section would bring into memory. */
static u64 held_size(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
    if (header->sh_flags & SHF_COMPRESSED) {
        /* gelf_getchdr() would copy the whole of a section that is not aligned. */
        struct cursor chdr = cursor_over(elf_section_bytes(section), elf_file_swaps(file));
        bool is_64 = file->header.e_ident[EI_CLASS] == ELFCLASS64;
        cursor_skip(&chdr, is_64 ? offsetof(Elf64_Chdr, ch_size) : offsetof(Elf32_Chdr, ch_size));
        return is_64 ? cursor_u64(&chdr) : cursor_u32(&chdr);
    }
    /* A program's own data is never read, and may well be a great many zeros. */
    bool is_data = header->sh_type == SHT_PROGBITS && (header->sh_flags & SHF_ALLOC);
    bool is_there = header->sh_type != SHT_NOBITS && header->sh_size <= file->bytes.size;
    return is_there && !is_data ? header->sh_size : 0;
}

/* The same for GNU's older compression, which shows only in a name such as ".zdebug_info". */
static u64 zdebug_size(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
    if (!strstr(elf_section_name(file->elf, header), ".z"))
        return 0;
    struct cursor start = cursor_over(elf_section_bytes(section), !HOST_IS_BIG_ENDIAN);
    struct span magic = cursor_bytes(&start, strlen(ZDEBUG_MAGIC));
    return span_starts(magic, ZDEBUG_MAGIC, strlen(ZDEBUG_MAGIC)) ? cursor_u64(&start) : 0;
}

/*
 * libelf and libdw inflate sections unasked, so this check comes before either looks into one.
 * Names are left for a second pass, since the section that has them may itself be compressed.
 */
static bool is_within_budget(const struct elf_file *file)
{
    u64 held = 0;
    for (int pass = 0; pass < 2 && budget_allows(held, file->stored_size); pass++) {
        for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
            GElf_Shdr header;
            if (gelf_getshdr(section, &header))
                held = add_saturating(held, pass ? zdebug_size(file, section, &header)
                                                 : held_size(file, section, &header));
        }
    }
    return budget_allows(held, file->stored_size);
}

static void classify_sections(struct elf_file *file)
{
    bool has_nobits_code = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !header.sh_size)
            continue;
        const char *name = elf_section_name(file->elf, &header);
        if (header.sh_type == SHT_NOBITS) {
            has_nobits_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
            continue;
        }
        file->has_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
        file->has_symtab |= header.sh_type == SHT_SYMTAB;
        file->has_dwarf |= text_equal(name, ".debug_info") || text_equal(name, ".zdebug_info");
        file->has_compressed_dwarf |=
            (header.sh_flags & SHF_COMPRESSED) && text_equal(name, ".debug_info");
        file->has_debug_frame |=
            text_equal(name, ".debug_frame") || text_equal(name, ".zdebug_frame");
    }
    file->has_code |= !has_nobits_code; /* a file needs no sections at all to run */
}

static bool read_headers(struct elf_file *file)
{
    size_t segments, sections;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getphdrnum(file->elf, &segments) != 0 || elf_getshdrnum(file->elf, &sections) != 0)
        return false;
    if (file->header.e_shoff && !sections) /* cut short */
        return false;
    file->bytes.bytes = (const u8 *)elf_rawfile(file->elf, &file->bytes.size);
    if (!file->bytes.bytes || !is_within_budget(file))
        return false;

    GElf_Phdr segment;
    for (size_t i = 0; i < segments && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            vec_push(&file->segments, {segment.p_vaddr, segment.p_memsz, segment.p_offset,
                                       segment.p_filesz, segment.p_flags & PF_X});
    }
    classify_sections(file);

    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (id_size > 0)
        file->build_id = build_id_from((struct span){id, id_size});
    return true;
}

static struct elf_file *finish_opening(struct elf_file *file)
{
    static atomic_uint serials;
    file->serial = atomic_fetch_add(&serials, 1) + 1;
    if (read_headers(file))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *from_image(const char *name, struct out *image, u64 stored_size)
{
    struct elf_file *file = NEW(struct elf_file);
    file->stored_size = stored_size;
    file->path = mem_strdup(name);
    file->image = *image;
    *image = (struct out){0};
    file->elf = elf_memory(file->image.bytes, file->image.size);
    return finish_opening(file);
}

struct elf_file *elf_file_from_image(const char *name, struct out *image)
{
    return from_image(name, image, image->size);
}

static struct elf_file *from_compressed(const char *name, struct span packed)
{
    struct out image = {0};
    enum codec codec = codec_of(packed);
    bool sound = codec != CODEC_NONE && decompress_all(codec, packed, &image, SIZE_MAX);
    struct elf_file *file = sound ? from_image(name, &image, packed.size) : NULL;
    out_deinit(&image);
    return file;
}

static struct elf_file *from_mapping(const char *path, int fd, const struct stat *status,
                                     enum cause *why_not)
{
    struct elf_file *file = NEW(struct elf_file);
    file->path = mem_strdup(path);
    file->stored_size = file_stored_size(fd, status);
    file->watch = file_watch_begin(path, status);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    /* A recording can need more files than a process may hold open. */
    if (file->elf)
        elf_cntl(file->elf, ELF_C_FDDONE);
    /*
     * libelf does not report that mmap() failed, but it then has no bytes to give. A file that is
     * nearly all holes is corrupt, whatever room there is for it.
     */
    if (file->elf && !elf_rawfile(file->elf, NULL) &&
        budget_allows(status->st_size, file->stored_size))
        *why_not = CAUSE_CANNOT_MAP;
    return finish_opening(file);
}

static struct elf_file *from_descriptor(const char *path, int fd, const struct stat *status,
                                        enum cause *why_not)
{
    u8 start[8];
    int failure;
    struct span magic = {start, file_read_at(fd, start, sizeof start, 0, &failure)};
    *why_not = CAUSE_CORRUPT;
    if (span_starts(magic, ELFMAG, SELFMAG))
        return from_mapping(path, fd, status, why_not);

    struct out packed = {0};
    struct elf_file *file = NULL;
    if (codec_of(magic) != CODEC_NONE &&
        budget_allows(status->st_size, file_stored_size(fd, status)) &&
        file_read_rest(fd, &packed, status->st_size) == 0)
        file = from_compressed(path, out_span(&packed));
    out_deinit(&packed);
    return file;
}

struct elf_file *elf_file_open(const char *path, enum cause *why_not)
{
    struct stat status;
    u64 opened = file_clock_now();
    int fd = file_open_regular(path, &status);
    if (fd < 0) {
        *why_not = errno == EACCES || errno == EPERM ? CAUSE_UNREADABLE : CAUSE_NOT_FOUND;
        return NULL;
    }
    struct elf_file *file = from_descriptor(path, fd, &status, why_not);
    if (file) {
        *why_not = CAUSE_NONE;
        file->status = status;
        file->opened = opened;
        /* Such a file is opened here only to be checked. libdw then maps it by itself. */
        GElf_Shdr header;
        if (elf_find_section(file->elf, ".debug_info.dwo", &header) ||
            elf_find_section(file->elf, ".zdebug_info.dwo", &header))
            file_watch_until_changed(path, &status);
        u32 generation[2] = {0}; /* the kernel writes an int where the request promises a long */
        if (ioctl(fd, FS_IOC_GETVERSION, generation) == 0)
            file->generation = generation[0];
    }
    close(fd);
    return file;
}

void elf_memo_clear(struct elf_memo *memo)
{
    if (memo->data)
        memo->destroy(memo->data);
    *memo = (struct elf_memo){0};
}

struct elf_memo *elf_file_memo(struct elf_file *file, enum memo_kind kind,
                               const struct elf_file *partner)
{
    struct elf_memo *memo = &file->memos[kind];
    u32 serial = partner ? partner->serial : 0;
    if (memo->partner != serial)
        elf_memo_clear(memo);
    memo->partner = serial;
    return memo;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < MEMO_KINDS; i++)
        elf_memo_clear(&file->memos[i]);
    elf_end(file->elf);
    file_watch_end(file->watch);
    out_deinit(&file->image);
    vec_deinit(&file->segments);
    free(file->path);
    free(file);
}

const char *elf_file_debug_link(const struct elf_file *file, u32 *crc)
{
    GElf_Shdr header;
    struct span bytes = elf_section_bytes(elf_find_section(file->elf, ".gnu_debuglink", &header));
    struct cursor link = cursor_over(bytes, elf_file_swaps(file));
    const char *name = cursor_string(&link);
    cursor_skip(&link, link.left - sizeof *crc);
    *crc = cursor_u32(&link);
    return link.overrun ? NULL : name;
}

bool elf_file_has_crc(const struct elf_file *file, u32 crc)
{
    return budget_allows(file->bytes.size, file->stored_size) &&
           crc32_z(0, file->bytes.bytes, file->bytes.size) == crc;
}

struct elf_file *elf_file_open_embedded(const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_find_section(file->elf, ".gnu_debugdata", &header);
    return from_compressed(file->path, elf_section_bytes(section));
}
