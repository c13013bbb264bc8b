/*
 * The one model that every input is loaded into and every output is made from.
 *
 *     row ──▶ stack ──▶ location ──▶ frames ──▶ function ──▶ object
 *      ├────▶ context ──▶ labels (comm, pid, cgroup, ...)
 *      └────▶ event
 *
 * Everything is interned and referred to by id, so loading a second input into a profile merges it.
 * Fields of type `text_id` are in `strings`, and hold the input's bytes unescaped. NO_ID means
 * "none" throughout. The profile owns all that it refers to, and adding to it never fails. Ids stay
 * valid as it grows, but pointers into its tables do not.
 *
 * The order of stacks and rows depends on how threads were scheduled, so no output may follow it.
 * The same goes for contexts and strings. Other ids are the same in every run.
 */
#pragma once

#include "base/cause.h"
#include "base/containers/interner.h"
#include "base/containers/prefix_tree.h"
#include "profile/branch_tables.h"
#include "profile/compact_rows.h"
#include "profile/input.h"
#include "profile/load_plan.h"

#define UNIT_COUNT "count"
#define UNIT_NANOSECONDS "nanoseconds"
#define UNMATCHED_CATEGORY "application"
#define GUESSES_NOTE \
    "The categories are guessed from function and library names; set your own with --categories."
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

/* `weights` is indexed by node. Adds the weights of each node's descendants to its own. */
void weights_sum_subtrees(struct weight *weights, const struct prefix_tree *tree);

struct event {
    struct event_key {
        text_id name, unit;
        u32 name_ordinal; /* how many events of its input had this name and unit before it */
        u32 in_baseline;  /* the baseline's inputs have events of their own */
    } key;
    u32 decimals;           /* its periods are fixed-point numbers with this many decimal places */
    bool counts_samples;    /* false if the input gave only periods, and no numbers of samples */
    bool is_exact;          /* it comes from a trace, so it has no sampling noise */
    bool counts_calls;      /* each of its stacks ends where a function was entered */
    struct weight recorded; /* before any filter */
    struct weight kept;     /* after the filters */
    const char *stack_kind; /* "callchain", "dwarf", "lbr", "trace" or "none"; or NULL */
    bool has_branch_stacks;
    u64 frequency, fixed_period; /* perf's -F and -c; one of them is 0 */
    text_id fields;              /* the labels of a tracepoint's fields, with spaces between them */

    bool is_derived;    /* it is one of profile/derived_events.h */
    bool is_unloaded;   /* it has no rows, only because nothing asked for it */
    bool has_durations; /* its periods are the times from its entries to their exits */
    u64 unpaired_entries, unpaired_exits;
    text_id weight_problem; /* why --weight does not apply to it, or EMPTY_TEXT */

    size_t last_input_plus_one; /* these two serve to compute `name_ordinal` */
    u32 same_name_count;
};

/* CODE_WAKER marks the frames of the stack that woke a waiting thread. */
enum code_kind { CODE_USER, CODE_KERNEL, CODE_JIT, CODE_WAKER };

struct code_object {
    struct code_object_key {
        text_id path, build_id; /* the build id is in hex, and may be empty */
    } key;
    text_id placeholder; /* for its frames that have no name: "[libc.so.6]" */
    enum code_kind kind;
    u32 first_input;
    bool is_program;              /* it is a main executable, and not a library */
    u64 bias;                     /* runtime address minus file offset, in its first mapping */
    u64 first_offset, end_offset; /* the range of file offsets that covers all its mappings */
};

struct function {
    text_id name, linkage_name;
    u32 object;
    u32 kind; /* enum code_kind */
};

#define FRAME_INLINED 1
#define FRAME_FROM_TEXT 2 /* its input was folded text, which has no addresses */
#define FRAME_MARKED 4    /* that text marked its kind, as with "_[k]" */
#define FRAME_ROOT 8      /* it is one of the profile's `roots`, and not code */
#define FRAME_UNPLACED 16 /* it is a caller that -g skipped; its call site is not known */

struct frame {
    u32 function;
    text_id file;
    u32 line, first_line; /* 0 if not known */
    u32 flags;
};

/* One entry of a stack: a real function and those inlined at that point, as in pprof. */
struct location {
    u64 offset;  /* the file offset. It and `address` are 0 unless the plan has addresses. */
    u64 address; /* the ELF virtual address */
    u32 object;
    u32 cause_object;    /* the object that is responsible for `cause` */
    u16 cause;           /* enum cause: why its name or its callers are missing, or 0 */
    u16 is_cut;          /* it is the [truncated] root of a stack whose callers are missing */
    u32 length;          /* of the instruction, in bytes; 0 if it is not known or not planned */
    text_id disassembly; /* of the instruction; empty if it is not known or not planned */
    u32 frame_count;
    u32 frames[]; /* the real function, then the inlined ones from the outermost in */
};

struct row {
    struct row_key {
        u32 stack, context, event;
    } key;
    struct weight weight;
};

/* One sample with its time, for timelines. `position` orders samples with equal times. */
struct timed_sample {
    u64 time, position;
    struct row_key key;
    u32 waker_plus_one; /* in `wakers`; 0 unless it is a wait whose waker is known */
    struct weight weight;
};

/* The thread and stack that ended a wait. */
struct waker {
    u32 stack;    /* of an interrupt, only the kernel's frames; it may be empty */
    text_id comm; /* NO_ID for an interrupt */
    i32 pid, tid; /* -1 if not known */
};

/* The contents of a source file that frames refer to. */
struct source_text {
    text_id file;
    text_id text;      /* NO_ID if the file was not read */
    const char *fault; /* why it was not read, or NULL */
    bool is_newer;     /* it is newer than the recording, so its lines may have moved */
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
    struct compact_rows compact;       /* more rows, for the few commands that ask for this form */
    VEC(struct timed_sample) timeline; /* in any order */
    TABLE(struct waker) wakers;

    struct branch_tables branches;

    VEC(struct source_text) sources; /* empty until attach_sources() */

    /*
     * By context: the location that --root puts under its stacks, or NO_ID. It is empty without
     * --root.
     */
    VEC(u32) roots;

    /*
     * By function: its category, or NO_ID if none matched. It is empty until the profile is
     * categorized.
     */
    VEC(text_id) categories;
    text_id unmatched_category;
    bool guesses_categories; /* they are the built-in ones, so each view shows GUESSES_NOTE */

    u32 preferred_event; /* the default event that an input named, or NO_ID */
    u32 baseline_event;  /* for folded text with two counts, the event of the first; or NO_ID */
    u32 first_baseline_input; /* this input and all later ones are the baseline; or NO_ID */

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

/* The function that a location is in, and not one that is inlined there. */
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

/* The root location of a context's stacks, or NO_ID if it has none. */
static inline u32 profile_root(const struct profile *profile, u32 context)
{
    return profile->roots.count ? profile->roots.items[context] : NO_ID;
}

/* The inputs that are not the baseline's. */
static inline size_t profile_own_input_count(const struct profile *profile)
{
    return MIN(profile->inputs.count, profile->first_baseline_input);
}

/* What a message calls the inputs: the name of the only one, or else "the inputs". */
static inline const char *profile_inputs_name(const struct profile *profile)
{
    return profile_own_input_count(profile) == 1 ? profile->inputs.items->name : "the inputs";
}

static inline const char *profile_baseline_name(const struct profile *profile)
{
    size_t count = profile->inputs.count - profile_own_input_count(profile);
    return count == 1 ? vec_last(&profile->inputs)->name : "the baseline";
}

/* The inputs added between these two calls are the baseline. No input may be added afterwards. */
void profile_begin_baseline(struct profile *profile);
void profile_end_baseline(struct profile *profile);

/*
 * Adds an input, to which later events, objects and contexts belong. The pointer is valid until
 * another input is added.
 */
struct input *profile_add_input(struct profile *profile, const char *name,
                                const struct input_format *format);

/*
 * Adds an event of the newest input. It merges with an earlier input's event of the same name and
 * unit.
 */
u32 profile_add_event(struct profile *profile, const char *name, const char *unit);

/* Multiplies an event's periods so that they have `decimals` places. False if one overflows. */
bool profile_rescale_event(struct profile *profile, u32 event, u32 decimals);

/*
 * Adds an object of the newest input. It merges with an earlier input's object of the same build
 * id.
 */
u32 profile_add_object(struct profile *profile, struct code_object object);

/* "[libc.so.6]" for "/usr/lib/libc.so.6", and "[vdso]" for "[vdso]". */
text_id profile_object_placeholder(struct profile *profile, const char *path);

u32 profile_add_frame(struct profile *profile, struct function function, struct frame frame);

/* `frames` has head.frame_count ids. */
u32 profile_add_location(struct profile *profile, const struct location *head, const u32 *frames);

/*
 * Adds a location with one frame: the placeholder of its object, "[unknown]" or "[truncated]".
 * `kind` is used only if it has no object.
 */
u32 profile_add_nameless_location(struct profile *profile, const struct location *head,
                                  enum code_kind kind);

/* Whether the location is [skipped], which stands for a caller that a call chain left out. */
bool profile_location_is_skipped(const struct profile *profile, const struct location *location);

static inline void profile_add_weight(struct profile *profile, struct row_key key,
                                      struct weight weight)
{
    if (unlikely(profile->rows.index.appended))
        table_index_appended(&profile->rows, sizeof key);
    weight_add(&table_entry(&profile->rows, &key)->weight, weight);
    weight_add(&profile->events.items[key.event].kept, weight);
}

/* Does the same much faster, for a key that is known to be new. */
static inline void profile_append_row(struct profile *profile, struct row_key key,
                                      struct weight weight)
{
    table_append(&profile->rows, {key, weight});
    weight_add(&profile->events.items[key.event].kept, weight);
}

#define ROW_GROUP_SIZE 32

/*
 * Calls profile_add_weight() for each row, after prefetching them all so that their cache misses
 * overlap. Any count is allowed, but about ROW_GROUP_SIZE works best.
 */
void profile_add_rows(struct profile *profile, const struct row *rows, size_t count);

/*
 * For inputs that are symbolized already. Adds the weight to the event's recorded total. If `keep`
 * is set, it also adds the row, and a timeline entry if the plan asks for those.
 */
void profile_add_symbolized(struct profile *profile, struct row_key key, struct weight weight,
                            bool keep, const struct load_plan *plan);

/* Orders texts bytewise, with NO_ID last. */
int profile_compare_texts(const struct profile *profile, text_id a, text_id b);
