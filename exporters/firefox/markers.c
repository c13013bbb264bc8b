#include "exporters/firefox/markers.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"

/* This keeps a field called `type` or `cause` apart from the keys that the viewer knows. */
#define FIELD_MARK "_"

enum { PHASE_INSTANT, PHASE_INTERVAL };

enum marker_kind { MARKER_WAIT, MARKER_CALL, MARKER_INSTANT };

struct marker {
    u64 time;
    const struct timed_sample *entry;
    enum marker_kind kind;
};

typedef VEC(struct marker) marker_list;

struct marker_schema {
    struct marker_schema_key {
        u32 event, kind;
    } key;
    TABLE(text_id) keys; /* of its labels */
};

void marker_schemas_deinit(struct marker_schemas *schemas)
{
    vec_foreach (schema, &schemas->list)
        table_deinit(&schema->keys);
    table_deinit(&schemas->list);
}

static marker_list list_markers(const struct profile *profile, const struct track *track)
{
    marker_list list = {0};
    vec_foreach (entry, &track->states) {
        if (context_state(profile, entry->key.context) != STATE_RUNNING)
            vec_push(&list, {entry->time, entry, MARKER_WAIT});
    }
    vec_foreach (entry, &track->calls)
        vec_push(&list, {entry->time, entry, MARKER_CALL});
    vec_foreach (entry, &track->instants)
        vec_push(&list, {entry->time, entry, MARKER_INSTANT});
    vec_sort_by_leading_u64(&list);
    return list;
}

static text_id name_of(const struct profile *profile, const struct marker *marker)
{
    return marker->kind == MARKER_WAIT
               ? context_text(profile, marker->entry->key.context, STATE_KEY)
               : occurrence_name(profile, marker->entry);
}

static void write_schema_name(struct json *json, const char *key, const struct profile *profile,
                              struct marker_schema_key schema)
{
    static const char *const endings[] = {
        [MARKER_WAIT] = " wait", [MARKER_CALL] = " call", [MARKER_INSTANT] = ""};
    const struct event_key *event = &profile->events.items[schema.event].key;
    const char *event_name = profile_text(profile, event->name);
    char *name = event->name_ordinal ? mem_printf("%s#%" PRIu32 "%s", event_name,
                                                  event->name_ordinal + 1, endings[schema.kind])
                                     : mem_printf("%s%s", event_name, endings[schema.kind]);
    json_text(json, key, name);
    free(name);
}

/* Numbers are written as text too, since JavaScript would round those beyond 53 bits. */
static void write_fields(struct json *json, const struct profile *profile,
                         struct marker_schema *schema, const struct context *context)
{
    struct out key = {0};
    for (size_t i = 0; i < context->label_count; i++) {
        const struct label *label = &context->labels[i];
        const char *name = label_field_name(profile, label->key);
        if (!name)
            continue;
        table_intern(&schema->keys, &label->key);
        out_text(out_reset(&key), FIELD_MARK);
        out_text(&key, name);
        if (label->text == NO_ID)
            out_printf(json_member(json, out_string(&key)), "\"%" PRId64 "\"", label->number);
        else
            json_text(json, out_string(&key), profile_text(profile, label->text));
    }
    out_deinit(&key);
}

static void write_data(struct json *json, struct firefox_tables *tables,
                       struct marker_schemas *schemas, const struct marker *marker)
{
    const struct profile *profile = tables->profile;
    const struct row_key *key = &marker->entry->key;
    struct marker_schema *schema =
        table_entry(&schemas->list, &(struct marker_schema_key){key->event, marker->kind});
    json_begin_object(json, NULL);
    write_schema_name(json, "type", profile, schema->key);
    if (marker->kind != MARKER_WAIT)
        write_fields(json, profile, schema, &profile->contexts.items[key->context]);
    json_begin_object(json, "cause");
    json_number(json, "stack", firefox_stack(tables, key, STATE_RUNNING));
    json_end_object(json);
    json_end_object(json);
}

static void write_times(struct document *document, const marker_list *list, u64 origin)
{
    column_begin(document, "startTime");
    vec_foreach (marker, list)
        column_add_fixed_point(document, marker->time - origin, MILLISECOND_DECIMALS);
    column_end(document);
    column_begin(document, "endTime");
    vec_foreach (marker, list) {
        if (marker->kind == MARKER_INSTANT)
            out_text(column_value(document), "null");
        else
            column_add_fixed_point(document, marker->time - origin + marker->entry->weight.period,
                                   MILLISECOND_DECIMALS);
    }
    column_end(document);
    column_begin(document, "phase");
    vec_foreach (marker, list)
        column_add_index(document, marker->kind == MARKER_INSTANT ? PHASE_INSTANT : PHASE_INTERVAL);
    column_end(document);
}

void firefox_write_markers(struct document *document, struct firefox_tables *tables,
                           struct marker_schemas *schemas, const struct track *track, u64 origin)
{
    struct json *json = &document->json;
    marker_list list = list_markers(tables->profile, track);
    json_begin_object(json, "markers");
    json_number(json, "length", list.count);
    write_times(document, &list, origin);

    column_begin(document, "name");
    vec_foreach (marker, &list)
        column_add_index(document, firefox_string(tables, name_of(tables->profile, marker)));
    column_end(document);
    column_begin(document, "category");
    vec_foreach (marker, &list)
        column_add_index(document, marker->kind == MARKER_WAIT ? CATEGORY_OFF_CPU : CATEGORY_EVENT);
    column_end(document);

    json_begin_array(json, "data");
    vec_foreach (marker, &list) {
        write_data(json, tables, schemas, marker);
        document_checkpoint(document);
    }
    json_end_array(json);
    json_end_object(json);
    vec_deinit(&list);
}

static void write_schema(struct json *json, const struct profile *profile,
                         const struct marker_schema *schema)
{
    json_begin_object(json, NULL);
    write_schema_name(json, "name", profile, schema->key);
    json_begin_array(json, "display");
    json_text(json, NULL, "marker-chart");
    json_text(json, NULL, "marker-table");
    json_end_array(json);

    struct out summary = {0};
    json_begin_array(json, "fields");
    vec_foreach (label_key, &schema->keys) {
        const char *name = label_field_name(profile, *label_key);
        char *key = mem_printf(FIELD_MARK "%s", name);
        json_begin_object(json, NULL);
        json_text(json, "key", key);
        json_text(json, "label", name);
        json_text(json, "format", "string");
        json_end_object(json);
        out_printf(&summary, "%s%s={marker.data.%s}", summary.size ? " " : "", name, key);
        free(key);
    }
    json_end_array(json);
    if (summary.size) {
        json_text(json, "tableLabel", out_string(&summary));
        json_text(json, "chartLabel", out_string(&summary));
    }
    out_deinit(&summary);
    json_end_object(json);
}

void firefox_write_schemas(struct json *json, const struct profile *profile,
                           const struct marker_schemas *schemas)
{
    json_begin_array(json, "markerSchema");
    vec_foreach (schema, &schemas->list)
        write_schema(json, profile, schema);
    json_end_array(json);
}
