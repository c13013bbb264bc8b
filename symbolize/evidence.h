/*
 * Decides whether a file is the one that was recorded, when there is no build id to settle it. The
 * evidence is its inode, its dates, and the sizes of the recorded mappings. Nothing here changes
 * the object.
 */
#pragma once

#include "symbolize/object.h"

/* Whether it is the very inode. */
bool evidence_is_same_inode(const struct object *object, const struct elf_file *file);

/* Whether the recorded mappings are what a loader would have made of it. */
bool evidence_fits_mappings(const struct object *object, const struct elf_file *file);

/* perf reads build ids as it finishes, so the one that it listed is then the new file's. */
bool evidence_was_replaced_while_recording(const struct object *object);

/* Whether the file is the one at the recorded path, by whatever name it was opened. */
bool evidence_is_at_recorded_path(const struct object *object, const struct elf_file *file);

enum likeness {
    LIKENESS_ACCEPTED,
    LIKENESS_COPY,    /* it has been replaced, but by a file that is older than the recording */
    LIKENESS_FOREIGN, /* it fits, but is part of this system, and the recording is another's */
    LIKENESS_CHANGED,
};

/* Weighs a file that stands at the recorded path. */
enum likeness evidence_judge(const struct object *object, const struct elf_file *file);
