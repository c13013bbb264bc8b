/*
 * The one model that every input is loaded into and every output is made from.
 *
 *     row ──▶ stack ──▶ location ──▶ frames ──▶ function ──▶ object
 *      ├────▶ context ──▶ labels (comm, pid, cgroup, ...)
 *      └────▶ event
 *
 * Everything is interned and referred to by id, so loading a second input into a profile merges it.
 * Fields of type `text_id` are in `strings`, and hold the input's bytes unescaped. NO_ID means
 * "none" throughout.
 *
 * The order of stacks and rows depends on how threads were scheduled, so no output may follow it.
 * Nor may it follow that of contexts and strings. Other ids are the same in every run.
 */
#pragma once

#include "base/cause.h"
#include "base/containers/interner.h"
#include "base/containers/prefix_tree.h"
#include "profile/branch_tables.h"
#include "profile/input.h"
#include "profile/load_plan.h"

#define UNIT_COUNT "count"
#define UNIT_NANOSECONDS "nanoseconds"
#define UNMATCHED_CATEGORY "application"
#define UNKNOWN_NAME "[unknown]"
#define TRUNCATED_NAME "[truncated]"
#define SKIPPED_NAME "[skipped]"   /* a caller that is known to be missing */
#define UNNAMED_THREAD "[unnamed]" /* shown for a comm that is empty */

struct weight {
    u64 samples;
    u64 period; /* what the samples stand for, in the event's unit */
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples = add_saturating(sum->samples, more.samples);
    sum->period = add_saturating(sum->period, more.period);
}

static inline bool weight_is_zero(struct weight weight)
{
    return !weight.samples && !weight.period;
}

/* `weights` is by node. Adds to each those of all the nodes beneath it. */
void weights_sum_subtrees(struct weight *weights, const struct prefix_tree *tree);

struct event {
    struct event_key {
        text_id name, unit;
        u32 duplicate_index; /* how many events of its input had this name and unit before it */
        u32 in_baseline;     /* the baseline's inputs have events of their own */
    } key;
    u32 decimals;           /* its periods count units of 10 to the minus this */
    bool counts_samples;    /* otherwise only its periods mean anything */
    bool is_exact;          /* a trace gave it, so it has no sampling noise */
    bool counts_calls;      /* each of its stacks ends where a function was entered */
    struct weight recorded; /* before any filter */
    struct weight kept;
    const char *stack_kind;
    bool has_branch_stacks;
    u64 frequency, fixed_period; /* as perf was asked to sample; one of them is 0 */

    size_t inputs_seen; /* these two are for numbering the twins */
    u32 duplicates_seen;
};

enum code_kind { CODE_USER, CODE_KERNEL, CODE_JIT, CODE_WAKER };

struct code_object {
    struct code_object_key {
        text_id path, build_id; /* the id is in hex, and may be empty */
    } key;
    text_id placeholder; /* for its frames that have no name: "[libc.so.6]" */
    enum code_kind kind;
    u32 first_input;
    bool is_program;
    u64 bias; /* plus an offset gives an address where it was first mapped */
    u64 first_offset, end_offset;
};

struct function {
    text_id name, linkage_name;
    u32 object;
    u32 kind; /* enum code_kind */
};

#define FRAME_INLINED 1
#define FRAME_FROM_TEXT 2 /* its input was folded text, which has no addresses */
#define FRAME_MARKED 4    /* and which gave its kind, as in "_[k]" */
#define FRAME_ROOT 8      /* it is no code, but one of the profile's `roots` */

struct frame {
    u32 function;
    text_id file;
    u32 line, first_line; /* 0 if not known */
    u32 flags;
};

struct location {
    u64 offset;  /* in the object. Both are 0 unless addresses were asked for. */
    u64 address; /* as the object's symbols have it */
    u32 object;
    u32 blamed;          /* the object that the gap is put down to */
    u16 cause;           /* enum cause */
    u16 is_cut;          /* this is no code, but the root of a stack whose callers are missing */
    u32 length;          /* of the instruction, in bytes; 0 if it is not known or not planned */
    text_id disassembly; /* likewise */
    u32 frame_count;
    u32 frames[]; /* the real function, then those inlined, each into the last */
};

struct row {
    struct row_key {
        u32 stack, context, event;
    } key;
    struct weight weight;
};

/* One sample, for the views that go by time. */
struct timed_sample {
    u64 time, position;
    struct row_key key;
    struct weight weight;
};

/* A file that frames name. */
struct source_text {
    text_id file;
    text_id text;      /* NO_ID if there is a fault */
    const char *fault; /* why it was not read, or NULL */
    bool is_newer;     /* than the recording, so its lines may have moved */
};

struct profile {
    struct interner strings;
    VEC(struct input) inputs;
    TABLE(struct event) events;
    TABLE(struct code_object) objects;
    TABLE(struct function) functions;
    TABLE(struct frame) frames;
    struct interner locations;
    struct prefix_tree stacks; /* of locations */
    TABLE(struct context) contexts;
    struct interner label_sets;
    TABLE(struct row) rows;
    VEC(struct timed_sample) timeline; /* in any order */

    struct branch_tables branches;

    VEC(struct source_text) sources; /* once they are attached */

    VEC(u32) roots; /* by context, once they are chosen: a location beneath its stacks, or NO_ID */

    VEC(text_id) categories; /* by function, once they are given; NO_ID where none matched */
    text_id unmatched_category;

    u32 preferred_event;      /* if an input named one */
    u32 baseline_event;       /* the first count of two-count folded text */
    u32 first_baseline_input; /* or NO_ID; it and all after it are only to be compared with */

    TABLE(struct object_by_id) objects_by_id;
    VEC(u8) location_bytes;
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

static inline const char *profile_text(const struct profile *profile, text_id id)
{
    return id == NO_ID ? NULL : interned(&profile->strings, id);
}

/* NULL becomes the empty text. */
static inline text_id profile_intern(struct profile *profile, const char *text)
{
    return text ? intern(&profile->strings, text) : EMPTY_TEXT;
}

static inline const struct location *profile_location(const struct profile *profile, u32 id)
{
    return (const void *)profile->locations.entries.items[id].bytes;
}

static inline size_t profile_location_count(const struct profile *profile)
{
    return profile->locations.entries.count;
}

/* The location that a stack ends in. Every row's stack has at least one. */
static inline const struct location *profile_leaf(const struct profile *profile, u32 stack)
{
    return profile_location(profile, profile->stacks.nodes.items[stack].value);
}

/* The function that a location is in, as against those inlined there. */
static inline u32 profile_real_function(const struct profile *profile, u32 location)
{
    return profile->frames.items[profile_location(profile, location)->frames[0]].function;
}

static inline text_id profile_real_name(const struct profile *profile, u32 location)
{
    return profile->functions.items[profile_real_function(profile, location)].name;
}

static inline text_id profile_category(const struct profile *profile, u32 function)
{
    text_id category = profile->categories.items[function];
    return category == NO_ID ? profile->unmatched_category : category;
}

/* NULL for NO_ID. */
static inline const char *profile_object_path(const struct profile *profile, u32 object)
{
    return object == NO_ID ? NULL : profile_text(profile, profile->objects.items[object].key.path);
}

/* NO_ID if there is none, or if no roots were chosen. */
static inline u32 profile_root(const struct profile *profile, u32 context)
{
    return profile->roots.count ? profile->roots.items[context] : NO_ID;
}

/* The inputs that are not the baseline's. */
static inline size_t profile_own_input_count(const struct profile *profile)
{
    return MIN(profile->inputs.count, profile->first_baseline_input);
}

/* For a message about them all. */
static inline const char *profile_inputs_name(const struct profile *profile)
{
    return profile_own_input_count(profile) == 1 ? profile->inputs.items->name : "the inputs";
}

static inline const char *profile_baseline_name(const struct profile *profile)
{
    size_t count = profile->inputs.count - profile_own_input_count(profile);
    return count == 1 ? vec_last(&profile->inputs)->name : "the baseline";
}

/* The inputs that are added between these two calls are the baseline. None may follow them. */
void profile_begin_baseline(struct profile *profile);
void profile_end_baseline(struct profile *profile);

/* Starts the next input, to which what follows is added. The pointer lasts until the next one. */
struct input *profile_add_input(struct profile *profile, const char *name,
                                const struct input_format *format);

/* An event of the newest input. It is one with an earlier input's event of that name and unit. */
u32 profile_add_event(struct profile *profile, const char *name, const char *unit);

/* Multiplies an event's periods so that they have `decimals` places. False if one overflows. */
bool profile_rescale_event(struct profile *profile, u32 event, u32 decimals);

/* An object of the newest input. It is one with an earlier input's that has its build id. */
u32 profile_add_object(struct profile *profile, struct code_object object);

/* "[libc.so.6]" for "/usr/lib/libc.so.6", and "[vdso]" for "[vdso]". */
text_id profile_object_placeholder(struct profile *profile, const char *path);

u32 profile_add_frame(struct profile *profile, struct function function, struct frame frame);

/* `frames` has head.frame_count ids. */
u32 profile_add_location(struct profile *profile, const struct location *head, const u32 *frames);

/*
 * A location with one frame: the placeholder of its object, "[unknown]" or "[truncated]". `kind` is
 * for one without an object.
 */
u32 profile_add_nameless_location(struct profile *profile, const struct location *head,
                                  enum code_kind kind);

/* Whether the location is [skipped], which stands for a caller that a call chain left out. */
bool profile_location_is_skipped(const struct profile *profile, const struct location *location);

static inline void profile_add_weight(struct profile *profile, struct row_key key,
                                      struct weight weight)
{
    weight_add(&table_entry(&profile->rows, &key)->weight, weight);
    weight_add(&profile->events.items[key.event].kept, weight);
}

#define ROW_GROUP_SIZE 32

/* The same for about that many rows at once, whose waits for memory then overlap. */
void profile_add_rows(struct profile *profile, const struct row *rows, size_t count);

/* For inputs that have names already: counts a stack as recorded, and keeps it if `keep`. */
void profile_add_given(struct profile *profile, struct row_key key, struct weight weight, bool keep,
                       const struct load_plan *plan);

/* Orders texts bytewise, with NO_ID last. */
int profile_compare_texts(const struct profile *profile, text_id a, text_id b);
