/*
 * Decides whether a file is the binary that ran, when the kernel recorded no build ID for it. Every
 * candidate gets the same checks, however it was found:
 *
 *     mapping_check   Is it for the recorded machine, and does its code fit the mappings?
 *     inode_check     Is it the very file that was mapped, and has it been written since?
 *     listed IDs      Does it have a build ID that perf listed for the path?
 *     sample_check    Do the sampled addresses fit its instructions?
 *
 * A listed ID is only what perf found at the path as it finished. That is the ID of another file if
 * the binary was replaced during the recording, or if the process ran in a container.
 *
 * Some objections are final. The others are doubts, which the samples can overrule.
 */
#pragma once

#include "symbolize/object.h"

/* How a candidate came to be looked at. */
enum lead {
    LEAD_PROCESS,       /* a process with the recorded pid has it; otherwise like a guess */
    LEAD_GUESS,         /* nothing but an inode, a listed ID or the samples can speak for it */
    LEAD_PLACE,         /* it is at the recorded path, or beside the recording */
    LEAD_BENEATH_GIVEN, /* it has the recorded name, somewhere beneath a --search directory */
    LEAD_GIVEN,         /* it is just where --search or --symfs points */
};

struct listed_id {
    struct build_id id;
    enum cause doubt; /* why it may be the ID of another file than was mapped, or CAUSE_NONE */
};

struct verdict {
    enum cause objection; /* CAUSE_NONE if the file may be used */
    enum evidence evidence;
    bool is_final;    /* neither the samples nor another candidate could change it */
    bool is_in_doubt; /* it will be refused unless the samples confirm it */
    u32 misfits;      /* among the sampled addresses */
};

/* What is known of one object while its candidates are judged. */
struct judge {
    const struct object *object;
    VEC(struct listed_id) listed;
};

void judge_init(struct judge *judge, const struct object *object);
void judge_deinit(struct judge *judge);

/* Shows the judge what stands at the recorded path now. Call it before any verdict is asked for. */
void judge_see_recorded_path(struct judge *judge, const struct elf_file *file);

/*
 * The file must have code. Until all samples are counted, one that is only in doubt is accepted,
 * since its unwind tables are needed to find the addresses that could confirm it.
 */
struct verdict judge_file(struct judge *judge, struct elf_file *file, enum lead lead);

/* The listed ID to go by when no binary was found, or none if there are several or it is in doubt.
 */
struct build_id judge_trusted_id(const struct judge *judge);
