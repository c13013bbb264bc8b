/*
 * Interns a profile's stacks in a Perfetto trace: as callstacks for samples, and as text for the
 * arguments of slices. An inlined function is a frame like any other. The profile and the packet
 * writer are borrowed. Nothing here fails.
 */
#pragma once

#include "exporters/perfetto/packets.h"
#include "profile/profile.h"

struct callstacks {
    const struct profile *profile;
    struct packet_writer *packets;
    TABLE(struct interned_stack) stacks;
    bool *has_frame;   /* by function */
    bool *has_mapping; /* by object, and then one for code that has none */
    u64 callstack_count;
    VEC(u32) functions; /* of the stack in hand, from its leaf */
    struct out text;
};

void callstacks_init(struct callstacks *callstacks, const struct profile *profile,
                     struct packet_writer *packets);
void callstacks_deinit(struct callstacks *callstacks);

/*
 * Prefetches what callstack_id() will need for these keys, or callstack_text_id() if `as_text` is
 * set, so that the cache misses overlap. `count` is at most ROW_GROUP_SIZE.
 */
void callstacks_prefetch(const struct callstacks *callstacks, const struct row_key *keys,
                         size_t count, bool as_text);

/* An id in INTERNED_CALLSTACKS. */
u64 callstack_id(struct callstacks *callstacks, const struct row_key *key);

/* An id in INTERNED_ANNOTATION_VALUES. The text has a line for each frame, from the leaf. */
u64 callstack_text_id(struct callstacks *callstacks, const struct row_key *key);
