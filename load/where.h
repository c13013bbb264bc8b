/* A condition of --where, such as 'cgroup~docker' or 'bytes>=4096', on one label of a sample. */
#pragma once

#include "base/pattern.h"
#include "profile/label.h"

enum where_operator {
    WHERE_EQUAL,
    WHERE_NOT_EQUAL,
    WHERE_LESS,
    WHERE_AT_MOST,
    WHERE_GREATER,
    WHERE_AT_LEAST,
    WHERE_MATCHES,
};

struct where {
    char *key, *value;
    enum where_operator op;
    bool is_number;
    long double number; /* which holds any 64-bit integer exactly */
    struct pattern pattern;
};

/*
 * Returns NULL, or a description of what `text` should have been. Call where_deinit() either way.
 */
const char *where_init(struct where *where, const char *text);
void where_deinit(struct where *where);

/*
 * A sample without the label meets only `!=`. One that has the key several times meets `!=` if no
 * value is equal, and any other condition if some value meets it. Any thread may call this.
 */
bool where_holds(const struct where *where, const raw_label_list *labels);

/* A thread's name matches as it is, or as folded text spells it: with `_` for a space. */
bool is_spelling_of_comm(const char *typed, const char *comm);
