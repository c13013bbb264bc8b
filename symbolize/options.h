/*
 * The symbolizer's inputs apart from mappings: the user's options, and facts about the recording.
 */
#pragma once

#include "base/containers/vec.h"
#include "symbolize/elf/demangle.h"

/* The strings are borrowed, and NULL when not given. */
struct symbol_options {
    const char *symfs, *vmlinux, *kallsyms, *buildid_dir;
    text_list search;
    bool debuginfod;
    bool inlines, lines;
    bool no_infer;        /* call chains stay as the kernel recorded them */
    bool splits_stripped; /* code without a symbol is named for the start of its FDE */
    enum demangle_style names;
    struct symbol_cache *cache; /* useful when there are several recordings; may be NULL */
};

static inline bool symbols_want_dwarf(const struct symbol_options *options)
{
    return options->inlines || options->lines;
}

/*
 * Where and when a recording was made, as far as it says. A date is in nanoseconds since 1970, and
 * a time is on the recording's own clock. A date, time or offset that is not known is 0.
 */
struct recording_host {
    const char *hostname, *os_release, *arch;
    const char *directory; /* where the recording is now */
    bool is_directory;     /* that directory is the recording, so it may have a kcore_dir */
    u64 ended;             /* a date no earlier than the last sample */
    u64 began;             /* a date no later than the first sample */
    u64 wall_offset;       /* time + wall_offset is a date no earlier than the true one */
    u64 boot_offset; /* the same, but valid only if it was recorded in this host's current boot */
    u64 last_time;   /* the time of the last sample */
    bool monotonic_clock; /* its times are CLOCK_MONOTONIC's */
    bool is_64_bit;
};
