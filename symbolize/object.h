/*
 * Something that code runs from: a file, the kernel, a module, generated code.
 *
 * An object starts as what the recording says of it. Its files are looked for when the first name
 * or unwind rule is needed. Places in it are `offset`s: file offsets for a file, and the distance
 * from `bias` for anything else.
 *
 * The symbolizer creates and destroys it. Nothing that is asked of it fails: what went wrong is
 * kept in `trouble`, `warning` and `attempts`, for the user to see.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/io/file.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"
#include "symbolize/locate/sample_check.h"

#include <pthread.h>
#include <stdatomic.h>

/* A recording does not say how large the machine's pages were, so each size is tried. */
#define SMALLEST_PAGE (4 * KIB)
#define LARGEST_PAGE (64 * KIB)

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT,
    OBJECT_KERNEL,
    OBJECT_MODULE,
    OBJECT_KERNEL_CODE, /* a BPF program or a trampoline, whose path is its name */
    OBJECT_NAMELESS,    /* [vsyscall] and its like */
    OBJECT_GUEST,
};

/* All zero where the recording does not say. */
struct file_identity {
    u32 device_major, device_minor;
    u64 inode, generation;
};

struct file_range {
    u64 offset, size;
};

/* What shows that a file is the one that ran, from the weakest to the strongest. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_RELEASE,   /* it belongs to a kernel with the recorded release */
    EVIDENCE_SAMPLES,   /* the sampled addresses fit its instructions */
    EVIDENCE_LISTED_ID, /* perf found its build ID at the path, as the recording ended */
    EVIDENCE_INODE,     /* it is the file that was mapped, and has not been written since */
    EVIDENCE_BUILD_ID,  /* the kernel read its build ID when it was mapped */
};

struct frame_state_change {
    u64 offset;
    u32 state; /* an enum frame_state, which holds up to the next change */
};

struct attempt {
    const char *path;
    const char *outcome;
};

/* The best file for each purpose. Any may be NULL, and they may be the same. */
struct object_files {
    struct elf_file *code, *symbols, *dwarf, *debug_frame;
    VEC(struct elf_file *) all;
    struct elf_file *shared_dwarf; /* once it has been looked for; not among `all` */
    bool sought_shared_dwarf;
};

struct object {
    /* From the recording. These change only while no other thread is at work on the object. */
    struct symbolizer *symbolizer;
    u32 number; /* its place among the symbolizer's objects */
    enum object_kind kind;
    const char *path;
    u32 path_id; /* among the symbolizer's paths, for a file */
    struct file_identity identity;
    i32 pid;                      /* of the last process to map it */
    u64 bias;                     /* plus an offset gives the address in its first mapping */
    u64 last_bias;                /* likewise in its latest mapping */
    struct build_id mapped_id;    /* that the kernel recorded with the mapping, or none */
    u64 mapped_at;                /* the time of its first mapping */
    u64 first_offset, end_offset; /* all that was ever mapped of it */
    const char *anchor;           /* the kernel's symbol that lay at `bias`, or NULL */
    struct jit_code *jit;
    struct file_range first_mapping;
    struct object *next_build; /* with the same path and inode, but code of another size */
    /* For memory where a library was mapped: what it is instead if it is no copy of that code. */
    struct object *generated;
    bool is_generated;          /* and that has turned out to be so */
    sampled_addresses samples;  /* empty until the samples have been counted */
    enum cause unknown_because; /* it stands for code that the recording does not describe */

    /* Once this is set, its files, its symbols and `trouble` can be read without the lock. */
    atomic_bool has_read_symbols;
    atomic_bool has_unwound_starts; /* likewise */

    pthread_mutex_t lock; /* guards the rest */
    struct build_id build_id;
    bool id_is_listed; /* perf read it from the path as it finished, not from what was mapped */
    bool located;
    bool is_final;      /* no samples could lead to other files */
    bool was_misjudged; /* files were used for it that the samples have just ruled out */
    enum evidence evidence;
    struct object_files files;
    enum cause trouble; /* why there are no files, or no symbols */
    VEC(struct attempt) attempts;
    const char *warning;         /* something that the user should know though names were found */
    struct symtab symtab, stubs; /* borrowed from its files, except a module's */
    const struct symtab *kernel_symbols; /* used in place of `symtab` */
    u64 symbol_base, dwarf_base;         /* for the kernel: plus an offset gives their addresses */
    VEC(u64) unwound_starts;             /* 0, and each function that .eh_frame has; once needed */
    VEC(struct frame_state_change) frame_states;
    struct inline_runs *inline_runs; /* or NULL */
    struct cfi *cfi;
    bool owns_cfi; /* otherwise its file does */
    struct arena arena;
};

void object_destroy(struct object *object);

/* Whether it is user code that was mapped from an ELF file or image. */
static inline bool object_is_user_elf(const struct object *object)
{
    return object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO;
}

static inline bool object_is_in_kernel(const struct object *object)
{
    return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE ||
           object->kind == OBJECT_KERNEL_CODE;
}

/* As against a library. */
static inline bool object_is_program(const struct object *object)
{
    return object->kind == OBJECT_FILE && !strstr(path_base(object->path), ".so");
}

static inline void object_add_range(struct object *object, u64 offset, u64 size)
{
    object->first_offset = MIN(object->first_offset, offset);
    object->end_offset = MAX(object->end_offset, add_saturating(offset, size));
}

/* Whether its file had been deleted by the time that the mapping was recorded. */
bool object_was_deleted(const struct object *object);

/* Its path, less the " (deleted)" that the kernel adds in that case. The caller frees it. */
char *object_undeleted_path(const struct object *object);

/* The rest is for use with the lock held. */

/* Closes its files, and forgets all that was read from them. No thread may still be using that. */
void object_drop_files(struct object *object);

void object_note_attempt(struct object *object, const char *path, const char *outcome);

/* Only the first warning is kept. */
PRINTF_LIKE(2) void object_add_warning(struct object *object, const char *format, ...);

/* Where a file offset is in the object's own addresses. False if that is in no segment. */
bool object_elf_vaddr(const struct object *object, u64 file_offset, u64 *elf_vaddr);

/* The same as its DWARF has it, which the kernel may have too. */
bool object_dwarf_address(const struct object *object, u64 offset, u64 *elf_vaddr);
