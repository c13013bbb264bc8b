#include "load/perf/labels/weigher.h"

#include "base/text.h"

#define LATENCY "latency"

void weigher_init(struct weigher *self, const struct perf_header *header, const char *key)
{
    *self = (struct weigher){.key = key};
    if (key)
        field_finder_init(&self->finder, header, key);
}

void weigher_deinit(struct weigher *self)
{
    field_finder_deinit(&self->finder);
}

static const struct perf_event *event_at(const struct weigher *self, u32 event)
{
    return &self->finder.header->events.list.items[event];
}

static const struct tracepoint_field *find_number(struct weigher *self, u32 event)
{
    const struct tracepoint_field *field = field_finder_find(&self->finder, event);
    return field && field->kind == FIELD_NUMBER ? field : NULL;
}

static bool has_latency(const struct weigher *self, u32 event)
{
    return (event_at(self, event)->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)) &&
           text_equal(self->key, LATENCY);
}

u64 weigher_weigh(struct weigher *self, const struct perf_sample *sample)
{
    const struct tracepoint_field *field = find_number(self, sample->event);
    if (!field)
        return has_latency(self, sample->event) ? sample->latency : sample->period;
    u64 value;
    if (!field_read_number(field, sample->raw, self->finder.header->swap, &value))
        return 0;
    /* An unsigned field this large holds an error code or a wrapped difference. */
    if (value > INT64_MAX) {
        self->negative_values++;
        return 0;
    }
    bool stands_for_one = perf_event_records_every_occurrence(event_at(self, sample->event));
    return stands_for_one ? value : multiply_saturating(value, sample->period);
}

static bool counts_bytes(const char *name)
{
    return strstr(name, "bytes") || text_equal(name, "len") || text_equal(name, "length") ||
           text_equal(name, "size");
}

const char *weigher_unit(struct weigher *self, u32 event)
{
    const struct tracepoint_field *field = self->key ? find_number(self, event) : NULL;
    if (field)
        return counts_bytes(field->name) ? "bytes" : field->name;
    return self->key && has_latency(self, event) ? "cycles" : NULL;
}

char *weigher_explain(struct weigher *self, u32 event)
{
    const struct tracepoint_field *field = field_finder_find(&self->finder, event);
    const struct perf_tracepoint *tracepoint = perf_header_tracepoint(self->finder.header, event);
    const char *name = event_at(self, event)->name;
    if (field)
        return mem_printf(
            "the field %s of %s is %s, so --weight cannot add it up; group by it with "
            "`perfconv stats --by %s`",
            self->key, name, field->kind == FIELD_POINTER ? "an address" : "text", self->key);
    if (!tracepoint && text_equal(self->key, LATENCY))
        return mem_printf("the samples of %s have no latency; record with `perf mem record`", name);

    struct out choices = {0};
    for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
        if (tracepoint->fields[i].kind == FIELD_NUMBER && field_is_listed(&tracepoint->fields[i]))
            out_printf(&choices, "%s, ", tracepoint->fields[i].name);
    }
    char *text =
        mem_printf("%s has no field '%s'; for that event --weight takes %speriod or samples", name,
                   self->key, out_string(&choices));
    out_deinit(&choices);
    return text;
}
