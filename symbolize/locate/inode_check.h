/*
 * Checks a file's inode and dates against the recording: is this the very file that was mapped, and
 * has it been written since? These say something only on the machine that made the recording.
 */
#pragma once

#include "symbolize/object.h"

enum inode_result {
    INODE_UNRELATED, /* it is a copy somewhere, or the recording has no inode to compare */

    /* It is the inode that was mapped. */
    INODE_UNTOUCHED,       /* and nothing about it has changed since before the recording */
    INODE_OLD,             /* and it is dated before the recording */
    INODE_UNWRITTEN,       /* and it is dated before the mapping */
    INODE_UNDATED,         /* but nothing says whether it was written since */
    INODE_MAYBE_REWRITTEN, /* but it is dated after the mapping, if this is the recorded boot */
    INODE_REWRITTEN,       /* but it is dated after the mapping */

    /* It stands at the recorded path on the recorded machine, but is another inode. */
    INODE_REPLACED,        /* it came to the same file system after the mapping */
    INODE_MAYBE_REPLACED,  /* it came after the mapping, but to another file system */
    INODE_OTHER_NAMESPACE, /* it was there all along, so the process saw other files than we do */
};

struct inode_check {
    enum inode_result result;
    bool is_at_recorded_path; /* by whatever name it was opened */
    bool predates_end;        /* it was as it is now when the recording ended */
};

struct inode_check inode_check(const struct object *object, const struct elf_file *file);
