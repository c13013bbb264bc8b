/*
 * Turns places in an object into functions, with what was inlined there and their source lines. The
 * answers belong to the object. Nothing fails: a place without a name gets the reason instead.
 */
#pragma once

#include "symbolize/dwarf/names.h"
#include "symbolize/object.h"

struct source_frame {
    struct function_name name;
    const char *file; /* NULL if it is not known */
    u32 line, first_line;
};

struct place {
    /* The question. */
    u64 offset; /* for a return address, one less than it */
    bool is_return;
    u32 jit_load;

    /* The answer, which lives as long as the object. */
    u64 address;                 /* as the object's own symbols have it; else the offset */
    enum cause cause;            /* why frames[0] has no name */
    struct source_frame *frames; /* the real function, then those inlined, each into the last */
    u32 frame_count;             /* at least 1 */
};

/* Answers for all the places at once. They must be in order of offset. Takes the object's lock. */
void object_name_places(struct object *object, struct place *places, size_t count);

/* Reads the symbols ahead of need, which is worth a thread of its own for the kernel. */
void object_prepare_names(struct object *object);

/*
 * The symbol at an offset, or NULL. Within an object all of one function gives the same pointer.
 * Any thread may ask.
 */
const char *object_symbol(struct object *object, u64 offset);

/* Whether its debug information could tell two places with one symbol apart. */
bool object_has_finer_names(struct object *object);
