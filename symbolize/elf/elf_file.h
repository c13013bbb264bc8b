/*
 * An open ELF file, which holds no descriptor. Every pointer into it is valid until it is closed.
 * One thread at a time may use it. If the file is overwritten meanwhile, base/io/file_watch.h
 * reports that once it is closed.
 */
#pragma once

#include "base/build_id.h"
#include "base/cause.h"
#include "base/containers/vec.h"
#include "base/io/file_watch.h"
#include "base/io/out.h"

#include <gelf.h>
#include <sys/stat.h>

/* The most that one compressed section may expand to. */
#define ELF_EXPANSION_LIMIT (4096 * (u64)MIB - 1)

struct elf_segment {
    u64 elf_vaddr, memory_size;
    u64 file_offset, file_size;
    bool executable;
};

enum memo_kind {
    MEMO_OWN_SYMBOLS,   /* of a file with code, from that file alone */
    MEMO_SYMBOLS,       /* of a file with code, together with its debug file */
    MEMO_SYMBOLS_ALONE, /* of a debug file whose code is missing */
    MEMO_DWARF,
    MEMO_CFI,
    MEMO_KINDS
};

/* A table that was built from a file. It is cached with the file, for the next recording. */
struct elf_memo {
    void *data;
    void (*destroy)(void *data);
    u64 bytes;   /* roughly */
    u32 partner; /* the serial of another file that it was made from, and may point into */
};

struct elf_file {
    char *path;
    Elf *elf;
    struct span bytes; /* all of it; any thread may read these, and the segments */
    u64 stored_size;   /* without its holes, and before it was unpacked */
    GElf_Ehdr header;
    struct build_id build_id;
    VEC(struct elf_segment) segments;
    bool has_code; /* a separate debug file has none, and its file offsets mean nothing */
    bool has_symtab, has_dwarf, has_compressed_dwarf, has_debug_frame;

    struct stat status; /* zero for an image that was never a file */
    u64 generation;     /* of its inode, or 0 */
    struct out image;   /* its bytes, if they are not the file's own */

    struct file_watch *watch; /* while it is mapped and in use; otherwise NULL */

    u64 opened; /* by file_clock_now() */
    u32 serial; /* differs for every file that was ever opened, and is never 0 */
    bool is_from_cache;
    struct elf_memo memos[MEMO_KINDS];
};

/* Opens a regular file, which may be compressed as a whole. Returns NULL and why, if it cannot. */
struct elf_file *elf_file_open(const char *path, enum cause *why_not);

/* Takes over a memory buffer. NULL if that holds no ELF. */
struct elf_file *elf_file_from_image(const char *name, struct out *image);

void elf_file_close(struct elf_file *file);

/* The memo that was made with `partner`, which may be NULL; or else an empty one to fill. */
struct elf_memo *elf_file_memo(struct elf_file *file, enum memo_kind kind,
                               const struct elf_file *partner);
void elf_memo_clear(struct elf_memo *memo);

/* The first section of that name which has bytes, or NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);
struct span elf_section_bytes(Elf_Scn *section);

/* Whether its byte order is not the host's. */
bool elf_file_swaps(const struct elf_file *file);

/* The name and checksum in .gnu_debuglink, or NULL. */
const char *elf_file_debug_link(const struct elf_file *file, u32 *crc);

/* False for a file that is nearly all holes, since reading them could take hours. */
bool elf_file_has_crc(const struct elf_file *file, u32 crc);

/* The small symbol file that .gnu_debugdata embeds, or NULL. The caller closes it. */
struct elf_file *elf_file_open_embedded(const struct elf_file *file);
