#include "load/perf/labels/fields.h"

#include "base/text.h"
#include "profile/contexts.h"

void field_finder_init(struct field_finder *finder, const struct perf_header *header,
                       const char *key)
{
    *finder = (struct field_finder){
        .header = header,
        .name = text_starts(key, FIELD_PREFIX) ? key + strlen(FIELD_PREFIX) : key};
}

void field_finder_deinit(struct field_finder *finder)
{
    vec_deinit(&finder->by_event);
}

const struct tracepoint_field *field_finder_find(struct field_finder *self, u32 event)
{
    while (unlikely(self->by_event.count <= event)) {
        const struct tracepoint_field *field = tracepoint_field(
            perf_header_tracepoint(self->header, self->by_event.count), self->name);
        vec_push(&self->by_event, field);
    }
    return self->by_event.items[event];
}

bool field_read_value(const struct tracepoint_field *field, const struct perf_sample *sample,
                      bool swap, struct interner *texts, i64 *value)
{
    struct span bytes;
    if (field_read_number(field, sample->raw, swap, (u64 *)value))
        return true;
    if (!field || field->kind <= FIELD_POINTER ||
        !field_read_bytes(field, sample->raw, swap, &bytes))
        return false;
    *value = intern_bytes(texts, bytes.size ? (const void *)bytes.bytes : "", bytes.size);
    return true;
}

char *field_format_value(const struct tracepoint_field *field, const struct interner *texts,
                         i64 value)
{
    if (field->kind == FIELD_POINTER)
        return mem_printf("0x%" PRIx64, (u64)value);
    if (field->kind == FIELD_NUMBER)
        return value < 0 && !field->is_signed ? mem_printf("%" PRIu64, (u64)value) : NULL;
    if (field->kind == FIELD_TEXT)
        return mem_strdup(interned(texts, value));

    struct span bytes = texts->entries.items[value];
    struct out hex = {0};
    for (size_t i = 0; i < bytes.size; i++)
        out_printf(&hex, "%s%02x", i ? " " : "", bytes.bytes[i]);
    char *text = mem_strdup(out_string(&hex));
    out_deinit(&hex);
    return text;
}

bool field_is_listed(const struct tracepoint_field *field)
{
    return !text_starts(field->name, "common_");
}

void field_sets_init(struct field_sets *sets, const struct perf_header *header)
{
    *sets = (struct field_sets){.header = header};
}

void field_sets_deinit(struct field_sets *sets)
{
    vec_foreach (fields, &sets->by_event) {
        vec_foreach (field, fields)
            free(field->key);
        vec_deinit(fields);
    }
    vec_deinit(&sets->by_event);
    interner_deinit(&sets->values);
    vec_deinit(&sets->scratch);
}

/* An array whose elements are fields of their own would only repeat them. */
static bool has_elements(const struct perf_tracepoint *tracepoint,
                         const struct tracepoint_field *field)
{
    char *name = mem_printf("%s0", field->name);
    const struct tracepoint_field *first = tracepoint_field(tracepoint, name);
    free(name);
    return field->kind == FIELD_BYTES && first && first->offset == field->offset;
}

static keyed_field_list list_fields(const struct perf_tracepoint *tracepoint)
{
    keyed_field_list list = {0};
    for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
        const struct tracepoint_field *field = &tracepoint->fields[i];
        if (field_is_listed(field) && !has_elements(tracepoint, field))
            vec_push(&list, {mem_printf(FIELD_PREFIX "%s", field->name), field});
    }
    return list;
}

struct field_value {
    i64 number;
    u64 field; /* its index among the event's */
};

u32 field_sets_read(struct field_sets *self, const struct perf_sample *sample,
                    struct interner *texts)
{
    while (unlikely(self->by_event.count <= sample->event))
        vec_push(&self->by_event,
                 list_fields(perf_header_tracepoint(self->header, self->by_event.count)));
    const keyed_field_list *fields = &self->by_event.items[sample->event];
    self->scratch.count = 0;
    for (size_t i = 0; i < fields->count; i++) {
        i64 number;
        if (field_read_value(fields->items[i].field, sample, self->header->swap, texts, &number))
            vec_push(&self->scratch, {number, i});
    }
    return self->scratch.count ? intern_bytes(&self->values, self->scratch.items,
                                              self->scratch.count * sizeof *self->scratch.items)
                               : NO_ID;
}

void field_sets_format(const struct field_sets *self, u32 event, u32 set,
                       const struct interner *texts, raw_label_list *labels)
{
    struct span bytes = self->values.entries.items[set];
    const struct field_value *values = (const void *)bytes.bytes;
    for (size_t i = 0; i < bytes.size / sizeof *values; i++) {
        const struct keyed_field *keyed = &self->by_event.items[event].items[values[i].field];
        if (!raw_labels_have(labels, keyed->key))
            vec_push(labels, {.key = keyed->key,
                              .text = field_format_value(keyed->field, texts, values[i].number),
                              .number = values[i].number,
                              .is_opt_in = true});
    }
}

bool raw_labels_have(const raw_label_list *labels, const char *key)
{
    vec_foreach (label, labels) {
        if (text_equal(label->key, key))
            return true;
    }
    return false;
}

void declare_fields(struct profile *profile, const struct perf_header *header, const u32 *events)
{
    struct out names = {0};
    for (u32 event = 0; event < header->events.list.count; event++) {
        const struct perf_tracepoint *tracepoint = perf_header_tracepoint(header, event);
        out_reset(&names);
        for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
            const struct tracepoint_field *field = &tracepoint->fields[i];
            char *long_key = mem_printf(FIELD_PREFIX "%s", field->name);
            bool is_taken = profile_has_own_label(profile, field->name);
            if (!is_taken)
                profile_declare_field(profile, field->name, field_is_listed(field));
            profile_declare_field(profile, long_key, is_taken);
            if (field_is_listed(field))
                out_printf(&names, "%s%s", names.size ? " " : "",
                           is_taken ? long_key : field->name);
            free(long_key);
        }
        if (names.size)
            profile->events.items[events[event]].fields =
                profile_intern(profile, out_string(&names));
    }
    out_deinit(&names);
}
