/*
 * Compares a file's inode and timestamps with the recording, to tell whether it is the same file
 * that was mapped and whether it has been written since. The answer means something only on the
 * machine that made the recording. The check never fails, and keeps no state.
 */
#pragma once

#include "symbolize/object.h"

enum inode_result {
    INODE_UNRELATED, /* it is a copy elsewhere, or the recording has no inode to compare */

    /* It is the inode that was mapped. symbolize/locate/verdict relies on the order of these. */
    INODE_UNTOUCHED,       /* its mtime and ctime are both before the recording */
    INODE_OLD,             /* its mtime is before the recording */
    INODE_UNWRITTEN,       /* its mtime is before the mapping */
    INODE_UNDATED,         /* nothing shows whether it was written after the mapping */
    INODE_MAYBE_REWRITTEN, /* its mtime is after the mapping, if this is the recorded boot */
    INODE_REWRITTEN,       /* its mtime is after the mapping */

    /* It is at the recorded path on the recorded machine, but is another inode. */
    INODE_REPLACED,        /* it appeared after the mapping, on the same file system */
    INODE_MAYBE_REPLACED,  /* it appeared after the mapping, on another file system */
    INODE_OTHER_NAMESPACE, /* it was there already, so the process saw another mount namespace */
};

struct inode_check {
    enum inode_result result;
    bool is_at_recorded_path; /* even if it was opened through another path */
    bool predates_end;        /* it has not changed since the recording ended */
};

struct inode_check inode_check(const struct object *object, const struct elf_file *file);
