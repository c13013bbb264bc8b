/*
 * An object is something that code runs from: an ELF file, the kernel, a module or generated code.
 *
 * At first an object holds only what the recording says about it. Its files are searched for when
 * the first name or unwind rule is needed. A position in an object is called an `offset`. For a
 * file it is the file offset, and for anything else it is the runtime address minus `bias`.
 *
 * The symbolizer creates and destroys objects. No operation on an object fails. What went wrong is
 * kept in its `verdict` and `warning`, to be shown to the user.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/io/file.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"
#include "symbolize/environment.h"
#include "symbolize/locate/sample_check.h"

#include <pthread.h>
#include <stdatomic.h>

/* A recording does not say how large the machine's pages were, so each size is tried. */
#define SMALLEST_PAGE (4 * KIB)
#define LARGEST_PAGE (64 * KIB)

/* The name that perf gives to the kernel's mapping. */
#define KERNEL_PATH "[kernel.kallsyms]"

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT,
    OBJECT_KERNEL,
    OBJECT_MODULE,
    OBJECT_KERNEL_CODE, /* a BPF program or a trampoline, whose path is its name */
    OBJECT_NAMELESS,    /* [vsyscall] and other special mappings, which have no symbols */
    OBJECT_GUEST,
};

/* The device and inode of an MMAP2 record. Fields that the recording lacks are zero. */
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
    u32 state; /* an enum frame_state, which holds up to the next entry */
};

/* One entry of an object's search log: a path that was tried, and a few words on the result. */
struct attempt {
    const char *path;
    const char *outcome;
};

/* The best file for each purpose. Any may be NULL, and one file may serve several purposes. */
struct object_files {
    struct elf_file *code, *symbols, *dwarf, *debug_frame;
    VEC(struct elf_file *) all;
    struct elf_file *shared_dwarf; /* the dwz file, once it has been searched for; not in `all` */
    bool sought_shared_dwarf;
};

/* What the recording says about the mappings of an object. */
struct object_mappings {
    u64 first_time;           /* when it was first mapped */
    struct file_range first;  /* what was mapped then */
    struct build_id build_id; /* as the kernel recorded it with the mapping; may be empty */
    i32 last_pid;             /* the last process to map it */
    u64 last_bias;            /* like the object's `bias`, but for the latest mapping */
};

/* The verdict on an object's files, and the log of the search for them: see symbolize/locate. */
struct object_verdict {
    struct build_id build_id;
    bool id_is_listed;    /* the ID is from the recording's header, not from an mmap record */
    bool located;         /* the search has run */
    bool is_final;        /* more samples could not change which files are chosen */
    bool had_wrong_files; /* the samples have just ruled out files that were already in use */
    enum evidence evidence;
    enum cause cause; /* why there are no files, or no symbols */
    VEC(struct attempt) attempts;
};

/* An object's symbols, which are read on first use: see symbolize/naming. */
struct object_symbols {
    struct symtab functions;     /* borrowed from its files, unless it is a module */
    struct symtab stubs;         /* its PLT stubs; borrowed from its files */
    const struct symtab *kernel; /* for the kernel and modules, used in place of `functions` */
    u64 kernel_base;             /* kernel_base + offset is the address in `kernel` */
    u64 vmlinux_base;            /* vmlinux_base + offset is the address in vmlinux */
};

/* The ELF virtual addresses of a function in .eh_frame. */
struct fde {
    u64 start, end;
};

/* An object's unwind tables, which are read on first use: see symbolize/unwind. */
struct object_unwind {
    VEC(struct fde) fdes; /* sorted, after an empty one at 0 */
    VEC(struct frame_state_change) frame_states;
    struct cfi *cfi;
    void (*destroy_cfi)(struct cfi *cfi); /* NULL if its file owns the CFI */
};

struct object {
    /* Identity, from the recording. It changes only while no other thread is using the object. */
    const struct symbol_env *env;
    u32 number; /* its index in the symbolizer's objects */
    enum object_kind kind;
    bool is_guest_kernel; /* for an OBJECT_GUEST; otherwise it is the guest's user code */
    const char *path;
    u32 path_id; /* for a file, the id of its path in the symbolizer's paths */
    struct file_identity identity;
    struct object_mappings mapped;
    u64 bias;                     /* bias + offset is the runtime address in its first mapping */
    u64 first_offset, end_offset; /* the range of offsets that covers all of its mappings */
    const char *reference_symbol; /* the kernel symbol whose address was `bias`, or NULL */
    struct object *next_build;    /* an object with the same path and inode but another code size */
    enum cause unknown_cause;  /* set if it stands for code that the recording does not describe */
    sampled_addresses samples; /* empty until the samples have been counted */

    /* JIT state. */
    struct jit_code *jit; /* borrowed; shared by all the OBJECT_JIT objects of one process */
    /*
     * Anonymous memory that was mapped over a library is first assumed to be a copy of its code.
     * `generated` is the OBJECT_JIT to use instead if the samples disprove that, and `is_generated`
     * says that they have.
     */
    struct object *generated;
    bool is_generated;

    /* Once this is set, `files`, `symbols` and `verdict.cause` can be read without the lock. */
    atomic_bool has_read_symbols;
    atomic_bool has_fdes; /* the same for `unwind.fdes` */
    atomic_bool has_cfi;  /* and for the pointer `unwind.cfi` */

    /*
     * Compressed DWARF is opened ahead of its use by dwarf_units_preload(), which holds only
     * `preload_lock` meanwhile. Whoever needs both locks takes `lock` first.
     */
    atomic_bool awaits_preload;
    pthread_mutex_t preload_lock;
    struct dwarf_guess *dwarf_guess; /* borrowed, or NULL; it may have this object's DWARF open */

    pthread_mutex_t lock; /* guards everything below */
    struct arena arena;   /* holds the names, the warning and the paths of the search log */
    const char *warning;  /* something that the user should know even if names were found */
    struct object_files files;
    struct object_verdict verdict;
    struct object_symbols symbols;
    struct object_unwind unwind;
    bool is_past_preload;            /* its DWARF has been used */
    struct inline_runs *inline_runs; /* or NULL */
    void (*destroy_inline_runs)(struct inline_runs *runs);
};

void object_destroy(struct object *object);

/* Whether the object is user code that was mapped from an ELF file or image. */
static inline bool object_is_user_elf(const struct object *object)
{
    return object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO;
}

static inline bool object_is_in_kernel(const struct object *object)
{
    return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE ||
           object->kind == OBJECT_KERNEL_CODE;
}

/* Whether the object is a main executable and not a shared library, going by its name. */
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

/* Returns the path without the " (deleted)" that the kernel appends. The caller frees it. */
char *object_undeleted_path(const struct object *object);

/* The calls below need the object's lock to be held. */

/*
 * Closes the object's files and frees what was read from them, which no thread may still be using.
 */
void object_drop_files(struct object *object);

/* Waits for a preload that is under way. */
void object_await_preload(struct object *object);

/* Frees what symbolize/dwarf/inline_runs has cached, but leaves the DWARF open. */
void object_forget_inline_runs(struct object *object);

/* Adds a path to the search log. The path is copied, but `outcome` must outlive the object. */
void object_note_attempt(struct object *object, const char *path, const char *outcome);

/* Only the first warning is kept. */
PRINTF_LIKE(2) void object_add_warning(struct object *object, const char *format, ...);

/* Warns that a file with the object's symbols or debug information could not be mapped. */
void object_warn_cannot_map(struct object *object, const char *path);

/* Converts a file offset to an ELF virtual address. Returns false if it is in no segment. */
bool object_elf_vaddr(const struct object *object, u64 file_offset, u64 *elf_vaddr);

/* Converts an offset to the address that the object's DWARF uses. This works for the kernel too. */
bool object_dwarf_address(const struct object *object, u64 offset, u64 *elf_vaddr);
