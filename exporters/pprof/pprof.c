#include "exporters/pprof/pprof.h"

#include "base/text.h"
#include "exporters/pprof/code.h"
#include "exporters/pprof/samples.h"
#include "exporters/pprof/writer.h"
#include "profile/duplicates.h"

struct header {
    struct pprof_writer *writer;
    enum pprof_dialect dialect;
    Pprof__ValueType shown; /* the default sample type */
    Pprof__ValueType period_type;
};

/* Frees `name`. */
static Pprof__ValueType add_column(struct pprof_writer *writer, char *name, const char *unit,
                                   u32 *column)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT, *types = &type;
    type.type = pprof_string(writer, name);
    type.unit = pprof_string(writer, unit);
    free(name);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = 1;
    part.sample_types = &types;
    pprof_write(writer, &part);
    *column = writer->column_count++;
    return type;
}

/* pprof's values are integers, so fractional values use a smaller unit, such as "count/1000". */
static char *unit_of(const struct profile *profile, const struct event *event)
{
    const char *unit = profile_text(profile, event->key.unit);
    return event->decimals ? mem_printf("%s/1%0*d", unit, (int)event->decimals, 0)
                           : mem_strdup(unit);
}

static struct event_columns add_columns(struct header *header, const struct event *event,
                                        const char *name, bool is_shown)
{
    struct pprof_writer *writer = header->writer;
    bool legacy = header->dialect == PPROF_PERF_TO_PROFILE;
    struct event_columns columns = {NO_ID, NO_ID};
    Pprof__ValueType samples = PPROF__VALUE_TYPE__INIT;
    if (event->counts_samples)
        samples = add_column(writer, mem_printf(legacy ? "%s_sample" : "%s_samples", name),
                             UNIT_COUNT, &columns.samples);
    char *unit = legacy ? mem_strdup(UNIT_COUNT) : unit_of(writer->profile, event);
    Pprof__ValueType period =
        add_column(writer, mem_printf(legacy ? "%s_event" : "%s", name), unit, &columns.period);
    free(unit);
    if (is_shown) {
        header->shown = writer->selection->by_samples ? samples : period;
        header->period_type = period;
    }
    return columns;
}

static void write_sample_types(struct header *header)
{
    struct pprof_writer *writer = header->writer;
    const struct profile *profile = writer->profile;
    const struct selection *selection = writer->selection;
    bool legacy = header->dialect == PPROF_PERF_TO_PROFILE;
    bool is_sum = selection->event_count > 1 && !legacy;

    for (size_t i = 0; i < profile->events.count; i++) {
        const struct event *event = &profile->events.items[i];
        const char *name = profile_text(profile, event->key.name);
        writer->columns[i] = (struct event_columns){NO_ID, NO_ID};
        if (!legacy && weight_is_zero(event->recorded) && text_starts(name, "dummy"))
            continue; /* it only carries sideband records, and would hinder merging */
        if (is_sum && selection->events[i] && text_equal(name, selection->name))
            continue; /* the sum includes it, and has the same name */
        char *unique = event->key.name_ordinal && !legacy
                           ? mem_printf("%s#%" PRIu32, name, event->key.name_ordinal + 1)
                           : mem_strdup(name);
        writer->columns[i] =
            add_columns(header, event, unique, !is_sum && i == selection->first_event);
        free(unique);
    }
    writer->sum = (struct event_columns){NO_ID, NO_ID};
    if (is_sum)
        writer->sum = add_columns(header, selection_event(selection), selection->name, true);
}

static void add_comment(struct pprof_writer *writer, const char *prefix, const char *text)
{
    if (!text)
        return;
    char *comment = mem_printf("%s%s", prefix, text);
    i64 index = pprof_string(writer, comment);
    free(comment);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_comments = 1;
    part.comments = &index;
    pprof_write(writer, &part);
}

static void write_comments(struct pprof_writer *writer, const struct input *input)
{
    add_comment(writer, "perf-version:", input->perf_version);
    add_comment(writer, "perf-command:", input->command_line);
    char *lost = input->lost ? mem_printf("%" PRIu64, input->lost) : NULL;
    add_comment(writer, "lost-samples:", lost);
    free(lost);
    add_comment(writer, "damage:", input->corruption.count ? input->corruption.items->cause : NULL);
    for (size_t i = 0; i < input->recording_id_count; i++) {
        char *id = mem_printf("%016" PRIx64, input->recording_ids[i]);
        add_comment(writer, RECORDING_ID_PREFIX, id);
        free(id);
    }
}

static void write_header(struct pprof_writer *writer, enum pprof_dialect dialect)
{
    struct header header = {.writer = writer, .dialect = dialect};
    write_sample_types(&header);

    Pprof__Profile part = PPROF__PROFILE__INIT;
    vec_foreach (input, &writer->profile->inputs) {
        write_comments(writer, input);
        i64 started = (i64)MIN(input->started, INT64_MAX);
        if (started && (!part.time_nanos || started < part.time_nanos))
            part.time_nanos = started;
        part.duration_nanos =
            (i64)MIN(add_saturating(part.duration_nanos, input->duration), INT64_MAX);
    }
    part.default_sample_type = header.shown.type;
    /* pprof merges only profiles with equal period types, and perf_to_profile writes none. */
    struct weight total = writer->selection->total;
    if (dialect != PPROF_PERF_TO_PROFILE) {
        part.period_type = &header.period_type;
        part.period = total.samples ? (i64)(total.period / total.samples) : 0;
    }
    pprof_write(writer, &part);
}

static void write_tables(void *writer)
{
    pprof_write_code(writer);
    pprof_write_strings(writer);
    pprof_flush(writer);
}

void export_pprof(struct out *out, const struct selection *selection, enum pprof_dialect dialect,
                  struct pool *pool)
{
    struct pprof_writer writer = {
        .profile = selection->profile,
        .selection = selection,
        .columns = NEW_ARRAY(struct event_columns, selection->profile->events.count),
    };
    intern(&writer.strings, "");
    struct gzip_stream gzip;
    gzip_stream_begin(&gzip, out);
    write_header(&writer, dialect);
    pprof_flush(&writer);
    pprof_append_pieces(&writer, &gzip);

    struct job_group tables = {0};
    pprof_pack_labels(&writer);
    struct tree_subset stacks;
    tree_subset_init_from_rows(&stacks, writer.profile);
    writer.location_ids = pprof_number_locations(writer.profile, &stacks);
    pool_submit(pool, &tables, write_tables, &writer);
    struct sorted_rows sorted;
    sorted_rows_init(&sorted, writer.profile, &stacks, pool);
    pprof_write_samples(&writer, &sorted, &gzip, pool);
    sorted_rows_deinit(&sorted);
    pool_wait(pool, &tables);
    pprof_append_pieces(&writer, &gzip);
    gzip_stream_end(&gzip);

    out_deinit(&writer.labels);
    free(writer.label_ranges);
    out_deinit(&writer.plain);
    out_deinit(&writer.scratch);
    interner_deinit(&writer.strings);
    free(writer.columns);
    free(writer.location_ids);
}
