/*
 * What the unwind tables say of a function's frame at each sampled address. The kernel makes a call
 * chain by following frame pointers, so this tells where a chain skips a caller or ends early.
 */
#pragma once

#include "symbolize/object.h"

enum frame_state {
    FRAME_UNKNOWN,
    FRAME_POINTER_SET,     /* the next entry of the chain is this function's return address */
    FRAME_POINTER_OMITTED, /* the next entry is the return address of some caller, or junk */
    FRAME_OF_GO_LEAF,      /* likewise but never junk, since Go always keeps frame pointers */
    FRAME_OF_SIGNAL,       /* the trampoline that a signal handler returns to */
    FRAME_OUTERMOST,       /* a thread's entry */

    /* On ppc64 the two entries after the sampled address are the link register and its stack slot.
     */
    FRAME_LINK_STALE, /* the function has saved the register, and may have made calls since */
    FRAME_SLOT_STALE, /* it has a frame, but has not saved the register */
    FRAME_NOT_MADE,   /* both entries are callers */
};

/* Reads the states at object->samples. The object's files must be final. Takes its lock. */
void object_read_frame_states(struct object *object);

/* For an offset among those samples. Any thread may ask. */
enum frame_state object_frame_state(const struct object *object, u64 offset);
