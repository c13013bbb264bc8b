/*
 * Uses CFI to tell whether a function had set up its frame pointer at a sampled address. The kernel
 * makes a call chain by following frame pointers, so this shows where a chain skips a caller or
 * ends early.
 */
#pragma once

#include "symbolize/object.h"

enum frame_state {
    FRAME_UNKNOWN,
    FRAME_POINTER_SET,     /* the next entry of the chain is this function's return address */
    FRAME_POINTER_OMITTED, /* the next entry is the return address of some caller, or junk */
    FRAME_OF_GO_LEAF, /* the next entry skips a caller; Go keeps frame pointers, so it is valid */
    FRAME_OF_SIGNAL,  /* the trampoline that a signal handler returns to */
    FRAME_OUTERMOST,  /* a thread's entry */

    /*
     * On ppc64, the two entries after the sampled address are the link register and the stack slot
     * in which it is saved. These states say which of the two is a real caller.
     */
    FRAME_LINK_STALE,    /* the register has been saved, and later calls may have changed it */
    FRAME_SLOT_STALE,    /* the function has a frame, but has not saved the register yet */
    FRAME_NOT_ALLOCATED, /* the function has no frame, so both entries are callers */
};

/*
 * Finds the state at each address in object->samples. Call it only after the object's files have
 * been chosen for good. This takes the object's lock.
 */
void object_read_frame_states(struct object *object);

/* The state that was found for one of those addresses. Any thread may call this. */
enum frame_state object_frame_state(const struct object *object, u64 offset);
