/*
 * Keeps the files of a profile's recordings open after they are loaded. Which functions to
 * disassemble is known only once all inputs are merged and filtered, and their code must then come
 * from the very files that named the samples.
 *
 * A recording's symbolizer is kept only if it has code that no earlier one has, so a thousand
 * recordings of one program keep few. A zeroed struct is empty, and serves one profile. If that
 * profile's loading starts again, what was kept for it is dropped.
 */
#pragma once

#include "base/error.h"
#include "base/pattern.h"
#include "load/perf/stacks/raw_frames.h"
#include "profile/profile.h"

/* Where the code of a location is. */
struct code_origin {
    struct code_origin_key {
        u64 offset;
        u32 object;   /* in the profile */
        u32 function; /* the real function there, or NO_ID for any */
    } key;
    struct object *object;
    u32 jit_load;
    u32 input;         /* the one that `object` belongs to */
    bool is_ambiguous; /* the address has held other code too, as generated code's often have */
};

struct kept_code {
    const struct pattern *names; /* of the only functions whose code may be asked for; or NULL */

    TABLE(struct code_origin) origins;
    TABLE(struct kept_object) objects;
    VEC(struct symbolizer *) symbolizers;
    struct arena arena; /* holds what those borrowed from their loads */

    size_t input_count;    /* of the profile, when the latest recording was added */
    bool is_adding;        /* a recording has been added, but its symbolizer not yet taken */
    bool needs_symbolizer; /* of that recording */
};

/*
 * Notes where the raw frames of the profile's newest input are. `locations` has the location of
 * each, or NO_ID. If there are `names`, the locations of other functions are merged, as
 * load/code/narrow_locations does. Does nothing if `kept` is NULL.
 */
void kept_code_add(struct kept_code *kept, const struct profile *profile,
                   const struct raw_frames *raw_frames, u32 *locations);

/* Takes over a recording's symbolizer, and destroys it unless it is needed. `kept` may be NULL. */
void kept_code_take_symbolizer(struct kept_code *kept, struct symbolizer *symbolizer);

/* Returns NULL if the location did not come from a recording, or is in no object. */
const struct code_origin *kept_code_find(const struct kept_code *kept,
                                         const struct profile *profile, u32 location);

/*
 * Closes the files, and leaves `kept` empty. Fails if one was overwritten while it was open, and
 * the profile must then not be used.
 */
struct error *kept_code_close(struct kept_code *kept);
