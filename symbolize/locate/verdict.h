/*
 * Decides whether a file is the binary that ran, when the kernel recorded no build ID for it. Every
 * candidate gets the same checks, however it was found:
 *
 *     mapping_check   Is it for the recorded machine, and does its code fit the mappings?
 *     inode_check     Is it the same file that was mapped, and has it been written since?
 *     listed_ids      Does it have a build ID that the recording's header lists for the path?
 *     sample_check    Do the sampled addresses fit its instructions?
 *
 * A listed ID is only what perf found at the path as it finished. That is the ID of another file if
 * the binary was replaced during the recording, or if the process ran in a container.
 *
 * Some failed checks reject the file outright. The others only raise a doubt, which the samples can
 * overrule. The verifier borrows the object and the files, and no call fails.
 */
#pragma once

#include "symbolize/object.h"

/* How a candidate was found, from the least to the most trusted. */
enum found_by {
    FOUND_BY_PID,    /* through /proc and the recorded pid; otherwise like a guess */
    FOUND_BY_GUESS,  /* it is used only if its inode, a listed ID or the samples confirm it */
    FOUND_BY_PATH,   /* it is at the recorded path, or beside the recording */
    FOUND_BY_NAME,   /* it has the recorded name, somewhere beneath a --search directory */
    FOUND_BY_OPTION, /* it is exactly where --search or --symfs points */
};

struct listed_id {
    struct build_id id;
    enum cause doubt; /* why it may not be the ID of the mapped file, or CAUSE_NONE */
};

struct verdict {
    enum cause rejection; /* CAUSE_NONE if the file may be used */
    enum evidence evidence;
    bool is_final;    /* neither the samples nor another candidate could change it */
    bool is_in_doubt; /* it will be rejected unless the samples confirm it */
    u32 misfits;      /* how many of the sampled addresses do not fit it */
};

/* What is known about one object while its candidates are checked. */
struct verifier {
    const struct object *object;
    VEC(struct listed_id) listed;
};

void verifier_init(struct verifier *verifier, const struct object *object);
void verifier_deinit(struct verifier *verifier);

/* Tells the verifier which file is now at the recorded path. Call this before any verdict. */
void verifier_see_recorded_path(struct verifier *verifier, const struct elf_file *file);

/*
 * The file must have code. Until all samples are counted, a file that is merely in doubt is
 * accepted, because its unwind tables are needed to find the addresses that could confirm it.
 */
struct verdict verifier_check_file(struct verifier *verifier, struct elf_file *file,
                                   enum found_by found_by);

/*
 * Returns the listed ID with which to look for debug files when no binary was found. It is empty
 * unless exactly one listed ID is free of doubt.
 */
struct build_id verifier_trusted_id(const struct verifier *verifier);
