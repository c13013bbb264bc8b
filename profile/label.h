/*
 * Labels say where a sample is from, as in pprof. A label has a key, such as `pid` or `cgroup`, and
 * a value that is either text or a number. A context is an input together with a set of labels. The
 * sets are interned, so contexts of one profile that have the same labels share a `labels` pointer.
 *
 * The profile owns the labels of its contexts. Nothing here fails.
 */
#pragma once

#include "base/containers/interner.h"

/* An index into a profile's `strings`. */
typedef u32 text_id;

#define COMM_KEY "comm"
#define PID_KEY "pid"
#define TID_KEY "tid"
#define CPU_KEY "cpu"

/* Every profile interns these texts first, so their ids are known. */
enum { EMPTY_TEXT, LABEL_COMM, LABEL_PID, LABEL_TID, LABEL_CPU, FIRST_OTHER_TEXT };

/* A label as a loader finds it. The strings are borrowed. */
struct raw_label {
    const char *key;
    const char *text; /* NULL if the value is a number */
    i64 number;
    const char *unit; /* of the number, or NULL */
    bool is_opt_in;   /* it has many values, so it is stored only if the plan names it */
};

typedef VEC(struct raw_label) raw_label_list;

/* Adds a pid, tid or CPU, unless it is negative, which means that it is not known. */
static inline void raw_labels_add_id(raw_label_list *labels, const char *key, i64 id)
{
    if (id >= 0)
        vec_push(labels, {.key = key, .number = id});
}

struct label {
    i64 number; /* 0 if the value is text */
    text_id key;
    text_id text; /* NO_ID if the value is a number */
    text_id unit; /* of the number, or EMPTY_TEXT */
    u32 padding;
};

struct context {
    u32 input;
    u32 label_count;
    const struct label *labels; /* sorted by key. A pprof sample can have a key more than once. */
};

/* The first label with this key, or NULL. */
static inline const struct label *context_label(const struct context *context, text_id key)
{
    for (size_t i = 0; i < context->label_count; i++) {
        if (context->labels[i].key == key)
            return &context->labels[i];
    }
    return NULL;
}

/* The context's thread name, or NO_ID. */
static inline text_id context_comm(const struct context *context)
{
    const struct label *label = context_label(context, LABEL_COMM);
    return label ? label->text : NO_ID;
}

/* The context's pid, tid or CPU. It is -1 if that label was not recorded or not loaded. */
static inline i32 context_id(const struct context *context, text_id key)
{
    const struct label *label = context_label(context, key);
    return label && label->text == NO_ID ? (i32)label->number : -1;
}
