/* What the symbolizer is told before it starts: by the user, and by the recording. */
#pragma once

#include "base/containers/vec.h"
#include "symbolize/elf/demangle.h"

/* The strings are borrowed, and NULL when not given. */
struct symbol_options {
    const char *symfs, *vmlinux, *kallsyms, *buildid_dir;
    text_list search;
    bool debuginfod;
    bool inlines, lines;
    bool no_infer; /* call chains stay as the kernel recorded them */
    enum demangle_style names;
    struct symbol_cache *cache; /* worth having for more than one recording; or NULL */
};

static inline bool symbols_want_dwarf(const struct symbol_options *options)
{
    return options->inlines || options->lines;
}

/* Where and when a recording was made, as far as it says. */
struct origin {
    const char *hostname, *os_release, *arch;
    const char *directory; /* where the recording is now */
    bool is_directory;     /* that directory is the recording, so it may have a kcore_dir */
    u64 ended;             /* no earlier than its last sample, in nanoseconds since 1970; or 0 */
    u64 began;             /* no later than its first; or 0 */
    u64 wall_offset;       /* plus one of its times, gives no earlier than when that was; or 0 */
    u64 boot_offset;       /* the same if it was made on this machine, since it was last booted */
    u64 last_time;         /* of its samples, on its own clock; or 0 */
    bool monotonic_clock;  /* its times are CLOCK_MONOTONIC's */
    bool is_64_bit;
};
