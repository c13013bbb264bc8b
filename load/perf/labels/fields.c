#include "load/perf/labels/fields.h"

#include "base/text.h"
#include "profile/contexts.h"

#define FIELD_PREFIX "field."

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
