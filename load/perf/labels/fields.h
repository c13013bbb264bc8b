/*
 * The fields of tracepoints as labels. A field's label has the field's name. If that name is taken,
 * as `pid` and `comm` are, the label is `field.NAME`, which works for every field.
 */
#pragma once

#include "base/containers/interner.h"
#include "parser/perfdata/header/header.h"
#include "profile/profile.h"

/* Finds one field in the samples of any event. It borrows the header and the key. */
struct field_finder {
    const struct perf_header *header;
    const char *name;
    VEC(const struct tracepoint_field *) by_event; /* grows as events are met */
};

void field_finder_init(struct field_finder *finder, const struct perf_header *header,
                       const char *key);
void field_finder_deinit(struct field_finder *finder);

/* NULL if the event has no such field. */
const struct tracepoint_field *field_finder_find(struct field_finder *finder, u32 event);

/* Reads a field as one number, which for text or bytes is an id in `texts`. False if it is absent.
 */
bool field_read_value(const struct tracepoint_field *field, const struct perf_sample *sample,
                      bool swap, struct interner *texts, i64 *value);

/* The text of such a value, which the caller frees; or NULL if the label is the number itself. */
char *field_format_value(const struct tracepoint_field *field, const struct interner *texts,
                         i64 value);

/* Whether to list the field. Those that every tracepoint has say nothing new. */
bool field_is_listed(const struct tracepoint_field *field);

struct keyed_field {
    char *key;
    const struct tracepoint_field *field;
};

typedef VEC(struct keyed_field) keyed_field_list;

/* Gives an id to each set of values that all the listed fields of a sample have together. */
struct field_sets {
    const struct perf_header *header;
    VEC(keyed_field_list) by_event; /* grows as events are met */
    struct interner values;
    VEC(struct field_value) scratch;
};

/* The header is borrowed. */
void field_sets_init(struct field_sets *sets, const struct perf_header *header);
void field_sets_deinit(struct field_sets *sets);

/* NO_ID if the sample has no fields. `texts` is as for field_read_value(). */
u32 field_sets_read(struct field_sets *sets, const struct perf_sample *sample,
                    struct interner *texts);

/* Adds those of a set's fields that `labels` lacks. The caller frees their texts. */
void field_sets_format(const struct field_sets *sets, u32 event, u32 set,
                       const struct interner *texts, raw_label_list *labels);

bool raw_labels_have(const raw_label_list *labels, const char *key);

/* Declares the fields as labels of the newest input, and lists them in its `events`. */
void declare_fields(struct profile *profile, const struct perf_header *header, const u32 *events);
