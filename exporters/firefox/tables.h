/*
 * The tables that all threads of a Firefox profile share:
 *
 *     stack ──▶ frame ──▶ func ──▶ resource ──▶ lib
 *                          └─────▶ source
 *
 * An item gets its index when it is first asked for, so the tables hold only what the threads use,
 * in an order that is the same in every run. They borrow the profile. Nothing here fails.
 */
#pragma once

#include "exporters/firefox/document.h"
#include "profile/profile.h"

/* The subcategories of CATEGORY_OFF_CPU are numbered as `enum thread_state` is. */
enum firefox_category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
    CATEGORY_JIT,
    CATEGORY_OFF_CPU,
    CATEGORY_EVENT,
    CATEGORY_COUNT
};

/* Gives indexes to some of a profile's ids. */
struct index_map {
    u32 *index_plus_one; /* by id */
    VEC(u32) ids;        /* by index */
};

struct firefox_tables {
    const struct profile *profile;
    struct index_map strings, sources, resources, funcs;
    text_id *function_files; /* by function; EMPTY_TEXT if it has none */
    VEC(struct firefox_frame) frames;
    u32 *frame_index_plus_one;        /* by the profile's frame, and then by thread state */
    struct prefix_tree stacks;        /* of frames */
    struct known_stack *known_stacks; /* by the profile's stack */
    VEC(u32) path;
};

void firefox_tables_init(struct firefox_tables *tables, const struct profile *profile);
void firefox_tables_deinit(struct firefox_tables *tables);

u32 firefox_string(struct firefox_tables *tables, text_id text);

/* The leaf of a waiting stack is in CATEGORY_OFF_CPU. */
u32 firefox_stack(struct firefox_tables *tables, const struct row_key *key,
                  enum thread_state state);

/* Writes the members `shared` and `libs`. No more indexes may be asked for afterwards. */
void firefox_write_tables(struct firefox_tables *tables, struct document *document);
