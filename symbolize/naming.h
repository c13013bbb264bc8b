/*
 * Turns places in an object into functions, with what was inlined there and their source lines. The
 * answers belong to the object. Nothing fails: a place without a name gets the reason instead.
 */
#pragma once

#include "symbolize/lookup.h"
#include "symbolize/object.h"

/* Answers for all the places at once. They must be in order of offset. Takes the object's lock. */
void object_name_addresses(struct object *object, struct naming_options options,
                           struct place *places, size_t count);

/* The same with the options that the symbolizer has now. */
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
